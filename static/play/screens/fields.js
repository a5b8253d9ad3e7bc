// What the screens with questions share.
import { element, next } from "../../dom.js";
import { say } from "../../words.js";

/** Radio buttons whose values are the options' places. */
export function choices(name, legend, options, { required = true, className = "choices" } = {}) {
  const buttons = options.map((option, value) =>
    element("label", {}, element("input", { type: "radio", name, value, required }), String(option)),
  );
  return element("fieldset", {}, element("legend", {}, ...[legend].flat()), element("div", { className }, ...buttons));
}

/** A form whose unsent entries outlive a reload. `sent` resolves with them once they are valid. */
export function questionForm({ notes, keep }, ...fields) {
  const button = element("button", { className: "primary" }, say("continue"));
  const form = element("form", { className: "questions" }, ...fields, element("div", {}, button));
  const entries = () => Object.fromEntries(new FormData(form));
  for (const [name, value] of Object.entries(notes)) form.elements.namedItem(name).value = value;
  form.oninput = () => keep(entries());
  form.onsubmit = (event) => event.preventDefault();
  const sent = next(form, "submit").then(() => {
    button.disabled = true;
    return entries();
  });
  return { form, sent };
}

/** Resolves with the place of the button that is pressed first, and disables them all. */
export async function pressed(...buttons) {
  const place = await Promise.race(buttons.map((button, index) => next(button, "click").then(() => index)));
  for (const button of buttons) button.disabled = true;
  return place;
}
