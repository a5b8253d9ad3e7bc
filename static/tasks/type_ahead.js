import { element } from "../dom.js";
import { say } from "../words.js";

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

/** A list above a text field, of the options that fit what has been typed. */
export class TypeAhead {
  #input;
  #options;
  #shown = [];
  #active = -1;
  #list;
  #notice = element("p", { role: "status" });

  constructor(input, options) {
    const { compare } = new Intl.Collator(document.documentElement.lang);
    this.#input = input;
    this.#options = options.map((option) => ({ ...option, key: folded(option.label) }));
    this.#options.sort((one, other) => compare(one.label, other.label));
    this.#list = element("ul", { id: "names", role: "listbox", "aria-label": input.getAttribute("aria-label") });
    this.element = element("div", { className: "type-ahead" }, this.#list, this.#notice);
    this.element.onmousedown = (event) => event.preventDefault(); // the field keeps the focus
    input.setAttribute("role", "combobox");
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", this.#list.id);
    for (const type of ["input", "click"]) input.addEventListener(type, () => this.#open());
    input.addEventListener("blur", () => this.close());
    input.addEventListener("keydown", (event) => this.#onKey(event));
    this.close();
  }

  /** The option that the field spells out, if any. Some differ only by an accent. */
  get chosen() {
    const typed = this.#input.value;
    const alike = this.#options.filter(({ key }) => key === folded(typed));
    return alike.find(({ label }) => label === typed) ?? alike[0];
  }

  close() {
    this.element.hidden = true;
    this.#input.setAttribute("aria-expanded", "false");
    this.#activate(-1);
  }

  #open() {
    const typed = folded(this.#input.value);
    const rank = ({ key }) => (key === typed ? 0 : key.startsWith(typed) ? 1 : 2);
    this.#shown = this.#options.filter(({ key }) => key.includes(typed)).sort((one, other) => rank(one) - rank(other));
    const item = (option, index) =>
      element("li", { id: `name-${index}`, role: "option", onclick: () => this.#pick(option) }, option.label);
    this.#list.replaceChildren(...this.#shown.map(item));
    this.element.hidden = false;
    this.#notice.textContent = this.#shown.length ? "" : say("no_such_name");
    this.#input.setAttribute("aria-expanded", "true");
    this.#activate(typed ? 0 : -1);
  }

  #activate(index) {
    const items = [...this.#list.children];
    this.#active = items[index] ? index : -1;
    items.forEach((item, place) => item.setAttribute("aria-selected", place === index));
    this.#input.setAttribute("aria-activedescendant", items[index]?.id ?? "");
    items[index]?.scrollIntoView({ block: "nearest" });
  }

  #pick({ label }) {
    this.#input.value = label;
    this.#input.dispatchEvent(new Event("input"));
    this.close();
  }

  #onKey(event) {
    if (event.isComposing) return; // the keys belong to the input method, as in Chinese
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const active = this.#shown[this.#active];
    if (step) {
      event.preventDefault();
      if (this.element.hidden) this.#open();
      else this.#activate(Math.max(0, Math.min(this.#shown.length - 1, this.#active + step)));
    } else if (event.key === "Enter" && active && active !== this.chosen) {
      // The name is completed, and sent only once it has been seen whole.
      event.preventDefault();
      this.#pick(active);
    } else if (event.key === "Escape") {
      this.close();
    }
  }
}
