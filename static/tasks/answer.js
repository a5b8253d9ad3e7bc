import { element } from "../dom.js";

const LONGEST_ANSWER = 200;

/** A field for a typed answer, closed until `ask` is called. */
export class AnswerForm {
  constructor(question, placeholder = "") {
    this.input = element("input", {
      name: "answer",
      maxLength: LONGEST_ANSWER,
      size: 1, // it grows to fit, and its usual width would overflow a phone
      autocomplete: "off",
      autocapitalize: "none",
      spellcheck: false,
      enterKeyHint: "send",
      placeholder,
      disabled: true,
      "aria-label": question,
    });
    this.button = element("button", { className: "primary", disabled: true }, "Next");
    this.element = element("form", { className: "answer" }, this.input, this.button);
    this.element.addEventListener("submit", (event) => event.preventDefault());
  }

  /** Resolves with the answer and the time at which it was sent. `draft` is the trial's. */
  ask(draft) {
    const { input, button } = this;
    input.disabled = false;
    input.placeholder = "Type your answer";
    input.value = draft?.text ?? "";
    button.disabled = !input.value.trim();
    input.oninput = () => {
      button.disabled = !input.value.trim();
      draft?.keep(input.value);
    };
    // On a phone the keyboard would cover the picture before it has been looked at.
    if (!matchMedia("(pointer: coarse)").matches) input.focus();
    return new Promise((resolve) => {
      this.element.onsubmit = (event) => {
        input.disabled = button.disabled = true;
        // Half of a surrogate pair, left by the length limit, is not valid JSON text.
        resolve({ answer: input.value.replace(/\p{Surrogate}/gu, ""), time: event.timeStamp });
      };
    });
  }
}
