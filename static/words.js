// The page's fixed words, in the study's language. The server writes them into the page.
const words = JSON.parse(document.getElementById("words").textContent);
const { lang } = document.documentElement;
const plurals = new Intl.PluralRules(lang);

/** The text of this key, with its placeholders filled. `count` chooses among plural forms. */
export function say(key, values = {}) {
  const text = ("count" in values && words[`${key}_${plurals.select(values.count)}`]) || words[key];
  return text.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
}

/** Like "a, b or c". */
export function anyOf(items) {
  return new Intl.ListFormat(lang, { type: "disjunction" }).format(items);
}

/** For technical details, which have no translation: they are left out in other languages. */
export function ifEnglish(text) {
  return /^en\b/i.test(lang) ? text : null;
}
