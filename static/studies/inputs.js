/**
 * The controls for single values and plain lists. Each is `{ element, control, value() }`, and
 * `value()` is undefined when nothing is given. Whatever is typed goes to the server to be judged.
 */
import { element } from "../dom.js";
import { typedNumber } from "../numbers.js";
import { request } from "../request.js";

const LONG_TEXT = 1000;

const isNumeric = (schema) => ["integer", "number"].includes(schema?.type);
const plain = (control, value) => ({ element: control, control, value });

function optionsOf(schema, choices) {
  if (schema.picker) return choices[schema.picker] ?? [];
  const yesOrNo = schema.type === "boolean" && schema.nullable;
  if (yesOrNo) return [[true, "yes"], [false, "no"]];
  return schema.enum?.map((value) => [value, schema.labels?.[value] ?? String(value).replaceAll("_", " ")]);
}

export function inputFor(schema, given, { choices, required }) {
  if (schema.factor) return isNumeric(schema) && !schema.enum ? numberOrList(schema, given) : oneOrSeveral(schema, given, choices);
  const options = optionsOf(schema, choices);
  if (options) return choice(schema, given, options, required);
  if (schema.type === "boolean") return tick(given);
  if (isNumeric(schema)) return number(schema, given);
  if (schema.format === "markdown") return markdown(given);
  if (schema.type === "string") return text(schema, given);
  const items = schema.type === "array" && schema.items;
  if (items && optionsOf(items, choices)) return several(given ?? [], optionsOf(items, choices));
  if (items && isNumeric(items)) return numbers(schema, given);
  if (items?.type === "string") return lines(schema, given);
  return json(given);
}

function choice(schema, given, offered, required) {
  const options = [...offered];
  const empty = [undefined, null, ""].includes(given);
  if (!empty && !options.some(([value]) => value === given)) options.push([given, String(given)]);
  if (required ? empty : schema.nullable || schema.picker) options.unshift([undefined, required ? "Choose…" : "None"]);
  const control = element("select", {}, ...options.map(([value, label]) => new Option(label, value ?? "")));
  control.selectedIndex = Math.max(0, options.findIndex(([value]) => value === given));
  return plain(control, () => options[control.selectedIndex][0]);
}

function tick(given) {
  const control = element("input", { type: "checkbox", checked: Boolean(given) });
  return plain(control, () => control.checked);
}

function number(schema, given) {
  const inputMode = schema.type === "integer" ? "numeric" : "decimal";
  const control = element("input", { inputMode, value: given ?? "", placeholder: schema.default ?? "" });
  return plain(control, () => (control.value.trim() ? typedNumber(control.value) : undefined));
}

/** A comma alone between digits is a decimal one, where the setting takes decimals. */
function numberOrList(schema, given) {
  const [value, placeholder] = [given, schema.default].map((each) => [each ?? []].flat().join(", "));
  const control = element("input", { value, placeholder });
  return plain(control, () => {
    const typed = control.value.trim();
    const decimal = schema.type === "number" && /^\d*,\d+$/.test(typed);
    const levels = (decimal ? [typed] : typed.split(/[\s,;]+/)).filter(Boolean).map(typedNumber);
    return levels.length > 1 ? levels : levels[0];
  });
}

/** The setting's own control, and a button that swaps it for a list of levels. */
function oneOrSeveral(schema, given, choices) {
  const listed = Array.isArray(given);
  const one = inputFor({ ...schema, factor: undefined }, listed ? given[0] : given, { choices });
  const options = optionsOf({ ...schema, nullable: true }, choices);
  const toggle = element("button", { type: "button", className: "quiet vary" });
  const holder = element("div", { className: "levels" });
  let many;
  const show = (levels) => {
    many = levels && (options ? several(levels, options) : schema.type === "string" ? lines(schema, levels) : json(levels));
    many?.control.setAttribute("aria-label", `Levels of ${schema.title}`);
    holder.replaceChildren(many?.element ?? "");
    one.element.hidden = Boolean(many);
    toggle.textContent = many ? "Use one level" : "Compare levels";
    toggle.ariaLabel = `${toggle.textContent}: ${schema.factor}`;
  };
  toggle.onclick = () => show(many ? undefined : schema.type === "boolean" ? [false, true] : [one.value() ?? []].flat());
  show(listed ? given : undefined);
  return { ...one, extras: [holder, toggle], value: () => (many ?? one).value() };
}

function text(schema, given) {
  const tag = schema.maxLength > LONG_TEXT || given?.includes("\n") ? "textarea" : "input";
  const control = element(tag, { value: given ?? "", dir: "auto" });
  return plain(control, () => control.value || (typeof schema.default === "string" ? "" : undefined));
}

function markdown(given) {
  const control = element("textarea", { value: given ?? "", rows: given ? 8 : 3, dir: "auto" });
  const shown = element("div", { className: "rendered", hidden: true });
  const toggle = element("button", { type: "button", className: "quiet" }, "Preview");
  toggle.onclick = async () => {
    const previewing = shown.hidden;
    try {
      // The server's renderer, which participants get too, lets no HTML of the author's through.
      const source = control.value.trim() || "*Empty.*";
      if (previewing) shown.innerHTML = await request("POST", "/builder/markdown", { text: source });
    } catch (error) {
      shown.textContent = error.message;
    }
    [shown.hidden, control.hidden] = [!previewing, previewing];
    toggle.textContent = previewing ? "Edit" : "Preview";
  };
  const help = element("small", { className: "muted" }, "Markdown: **bold**, *italic*, # heading, - list, [link](https://…)");
  const whole = element("div", { className: "markdown" }, control, shown, element("div", { className: "row" }, toggle, help));
  return { element: whole, control, value: () => control.value };
}

function listOf(schema, items) {
  return items.length || !schema.nullable ? items : undefined;
}

function numbers(schema, given) {
  const control = element("input", { value: given?.join(", ") ?? "", placeholder: "Numbers, with commas between" });
  return plain(control, () => listOf(schema, control.value.split(/[\s,;]+/).filter(Boolean).map(typedNumber)));
}

function lines(schema, given) {
  const control = element("textarea", { value: given?.join("\n") ?? "", rows: 4, placeholder: "One on each line", dir: "auto" });
  return plain(control, () => listOf(schema, control.value.split("\n").filter((line) => line.trim())));
}

function several(given, options) {
  let chosen = [...given];
  const chips = element("span", { className: "chips" });
  const control = element("select");
  const draw = () => {
    chips.replaceChildren(...chosen.map(chip));
    const left = options.filter(([value]) => !chosen.includes(value));
    const invitation = left.length ? "Add…" : chosen.length ? "No more to add" : "None";
    control.replaceChildren(new Option(invitation, ""), ...left.map(([value, label]) => new Option(label, value)));
    control.onchange = () => {
      chosen.push(left[control.selectedIndex - 1][0]);
      draw();
    };
  };
  const chip = (value) => {
    const name = typeof value === "boolean" ? (value ? "yes" : "no") : value;
    const button = element("button", { type: "button", "aria-label": `Remove ${name}` }, `${name} ×`);
    button.onclick = () => {
      chosen = chosen.filter((other) => other !== value);
      draw();
      control.focus();
    };
    return button;
  };
  draw();
  return { element: element("div", { className: "several" }, control, chips), control, value: () => chosen };
}

/** For a shape that has no control of its own. */
function json(given) {
  const control = element("input", { value: JSON.stringify(given ?? undefined) ?? "", placeholder: "As JSON" });
  return plain(control, () => {
    try {
      return JSON.parse(control.value);
    } catch {
      return control.value || undefined;
    }
  });
}
