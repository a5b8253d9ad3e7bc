/**
 * A form made from a JSON schema. Each part is `{ element, value(), fault, child(key) }`, where
 * `fault` is the element that shows what is wrong with that part.
 */
import { element } from "../dom.js";
import { say } from "../request.js";
import { inputFor } from "./inputs.js";

let made = 0;

const isSection = (schema) => Boolean(schema?.properties);
const isSectionList = (schema) => isSection(schema.items);
const faultLine = () => element("p", { className: "fault lines", id: `fault-${++made}`, hidden: true });
const hint = (text) => element("small", { className: "muted", id: `hint-${++made}` }, text?.replaceAll("`", "") ?? "");
const button = (label, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, label);

/** The top section's plain fields make the first card, and each other part a card that folds. */
export function buildForm(schema, given, choices) {
  const form = section(schema, given, { choices, depth: 0 });
  const card = element("section", { className: "card" }, form.fault, form.plain);
  return { ...form, element: element("div", {}, card, ...form.nested) };
}

/** Puts each "field: message" line at its field, and returns the lines that name none. */
export function showFaults(form, text) {
  for (const shown of form.element.querySelectorAll(".fault")) say(shown);
  for (const marked of form.element.querySelectorAll("[aria-invalid]")) marked.removeAttribute("aria-invalid");
  return text.split("\n").filter((line) => {
    const keys = line.match(/^([\w.[\]]+): /)?.[1].match(/\w+/g) ?? [];
    let part = form;
    while (keys.length && part.child?.(keys[0])) part = part.child(keys.shift());
    if (part === form) return Boolean(line);
    const where = keys.map((key) => (/^\d+$/.test(key) ? `Item ${key}` : key));
    const message = [...where, line.slice(line.indexOf(": ") + 2)].join(" ");
    say(part.fault, `${part.fault.textContent}\n${message[0].toUpperCase()}${message.slice(1)}`.trim());
    part.control?.setAttribute("aria-invalid", "true");
    for (let at = part.fault; (at = at.parentElement.closest("details")); ) at.open = true;
    return false;
  });
}

function partFor(schema, given, context) {
  const value = given === undefined ? schema.default : given;
  if (isSection(schema)) return group(schema, section(schema, value ?? {}, context), value, context);
  if (isSectionList(schema)) return group(schema, sectionList(schema, value ?? [], context), value, context);
  return field(schema, value, context);
}

function field(schema, given, context) {
  const input = inputFor(schema, given, context);
  const [fault, help] = [faultLine(), hint(schema.description)];
  Object.assign(input.control, { id: `field-${++made}`, disabled: Boolean(schema.readOnly) });
  input.control.setAttribute("aria-describedby", `${help.id} ${fault.id}`);
  input.control.ariaRequired = String(context.required);
  const label = element("label", { htmlFor: input.control.id, className: context.required ? "required" : "" }, schema.title);
  const kind = input.control.type === "checkbox" ? "tick" : schema.format === "markdown" ? "long" : "";
  const whole = element("div", { className: `field ${kind}` }, label, input.element, help, ...(input.extras ?? []), fault);
  const changeDefault = (from = schema.default, to = schema.default) => {
    if (input.value() === from) input.control[kind === "tick" ? "checked" : "value"] = to;
    input.control.placeholder = to;
  };
  return { ...input, element: whole, fault, changeDefault };
}

function section(schema, given, context) {
  const parts = new Map();
  const [plain, nested] = [element("div", { className: "fields" }), []];
  for (const [key, own] of Object.entries(schema.properties)) {
    if (isSection(own) && !Object.keys(own.properties).length) continue;
    const required = schema.required?.includes(key) ?? false;
    const part = partFor(own, given[key], { ...context, required, depth: context.depth + 1 });
    parts.set(key, part);
    if (isSection(own) || isSectionList(own)) nested.push(part.element);
    else plain.append(part.element);
  }
  for (const [key, own] of Object.entries(schema.properties)) {
    const named = own.enum?.filter((value) => parts.has(value) && isSection(schema.properties[value])) ?? [];
    if (named.length) showOnlyChosen(parts.get(key), named, parts, nested);
    if (own.defaults) followDefaults(parts.get(key), own.defaults, parts);
    // A value that suited the other setting's old one would spoil its new one.
    if (own.follows) parts.get(own.follows).control.addEventListener("input", () => (parts.get(key).control.value = ""));
  }
  const fault = faultLine();
  const takesLists = Object.values(schema.properties).some((own) => own.factor && ["integer", "number"].includes(own.type));
  if (takesLists) nested.unshift(element("p", { className: "lists" }, hint("To compare levels, type several numbers, such as 4, 8, 16.")));
  const used = () => [...parts].filter(([, part]) => !part.element.hidden);
  return {
    plain,
    nested,
    fault,
    contents: [fault, plain, ...nested],
    child: (key) => (parts.get(key)?.element.hidden ? undefined : parts.get(key)),
    value: () => Object.fromEntries(used().map(([key, part]) => [key, part.value()])),
  };
}

/** Where a choice names sections beside it, as `task` does, the chosen one comes first and alone. */
function showOnlyChosen(choice, named, parts, nested) {
  const show = () => named.forEach((name) => (parts.get(name).element.hidden = name !== choice.value()));
  for (const name of named) {
    const card = Object.assign(parts.get(name).element, { open: true });
    nested.unshift(...nested.splice(nested.indexOf(card), 1));
  }
  choice.control.addEventListener("change", show);
  show();
}

/** Where a choice brings defaults of its own, the values that were left at the old ones follow. */
function followDefaults(choice, defaults, parts) {
  const change = (child, from = {}, to = {}) => {
    for (const key of Object.keys({ ...from, ...to })) {
      const part = child(key);
      if (part.child) change(part.child, from[key], to[key]);
      else part.changeDefault(from[key], to[key]);
    }
  };
  let before = choice.value();
  change(parts.get.bind(parts), defaults[before], defaults[before]); // for the placeholders
  choice.control.addEventListener("change", () => {
    change(parts.get.bind(parts), defaults[before], defaults[choice.value()]);
    before = choice.value();
  });
}

/** A titled part. One that may be left out has a switch. */
function group(schema, inner, given, { depth }) {
  const body = element("div", { className: "body" }, ...inner.contents);
  const use = schema.nullable && element("input", { type: "checkbox", checked: Boolean(given) });
  if (use) (use.onchange = () => (body.hidden = !use.checked))();
  const title = element(depth === 1 ? "h2" : "h3", {}, schema.title);
  const about = hint(schema.description?.split("\n\n")[0]);
  const head = [title, about];
  const switched = use && element("label", { className: "row" }, use, `Use ${schema.title.toLowerCase()}`);
  const whole =
    depth === 1
      ? element("details", { className: "card" }, element("summary", {}, ...head), switched, body)
      : element("section", { className: "group", "aria-label": schema.title }, ...head, switched, body);
  return { ...inner, element: whole, value: () => (use && !use.checked ? undefined : inner.value()) };
}

function sectionList(schema, given, context) {
  const items = [];
  const list = element("ol", { className: "items" });
  const draw = () => list.replaceChildren(...items.map((item) => item.element));
  const add = (values) => {
    const item = section(schema.items, values, context);
    const move = (by) => (event) => {
      const from = items.indexOf(item);
      items.splice(from, 1);
      if (by) items.splice(Math.max(0, from + by), 0, item);
      draw();
      (by ? event.target : more).focus();
    };
    const tools = element(
      "div",
      { className: "row tools" },
      button("Move up", move(-1), { className: "quiet" }),
      button("Move down", move(1), { className: "quiet" }),
      button("Remove", move(0), { className: "quiet" }),
    );
    items.push(Object.assign(item, { element: element("li", {}, tools, ...item.contents) }));
    list.append(item.element);
    return item;
  };
  const more = button("Add", () => add({}).element.querySelector("input, select, textarea")?.focus(), {
    className: "more",
    "aria-label": `Add to ${schema.title.toLowerCase()}`,
  });
  given.forEach(add);
  const fault = faultLine();
  return {
    fault,
    contents: [fault, list, more],
    child: (number) => items[number - 1],
    value: () => items.map((item) => item.value()),
  };
}
