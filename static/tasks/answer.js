import { element } from "../dom.js";
import { say } from "../words.js";
import { Choice } from "./choice.js";
import { TypeAhead } from "./type_ahead.js";

const LONGEST_ANSWER = 200;

let offered = {};

/** Says what the next forms offer: `options`, each `{name, label}`, and whether to `search` them. */
export function offer(response) {
  offered = response;
}

/** Takes a name in the way that the study asks for. It is closed until `ask` is called. */
export class AnswerForm {
  #control;

  constructor(question, placeholder = "") {
    const { options, search } = offered;
    this.#control = options && !search ? new Choice(question, options) : new TypedAnswer(question, placeholder, options);
    this.element = this.#control.element;
  }

  /** Resolves with the answer and the time at which it was given. `draft` is the trial's. */
  ask(draft) {
    return this.#control.ask(draft);
  }
}

/** With `options`, only one of those can be sent. */
class TypedAnswer {
  #list;

  constructor(question, placeholder, options) {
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
    this.button = element("button", { className: "primary", disabled: true }, say("next"));
    this.#list = options && new TypeAhead(this.input, options);
    this.element = element("form", { className: "answer" }, this.input, this.button, this.#list?.element);
    this.element.addEventListener("submit", (event) => event.preventDefault());
  }

  get #answer() {
    if (this.#list) return this.#list.chosen?.name ?? "";
    // Half of a surrogate pair, left by the length limit, is not valid JSON text.
    return this.input.value.replace(/\p{Surrogate}/gu, "");
  }

  ask(draft) {
    const { input, button } = this;
    input.disabled = false;
    input.placeholder = say(this.#list ? "type_to_search" : "type_answer");
    input.value = draft?.text ?? "";
    button.disabled = !this.#answer.trim();
    input.oninput = () => {
      button.disabled = !this.#answer.trim();
      draft?.keep(input.value);
    };
    // On a phone the keyboard would cover the picture before it has been looked at.
    if (!matchMedia("(pointer: coarse)").matches) input.focus();
    return new Promise((resolve) => {
      this.element.onsubmit = (event) => {
        input.disabled = button.disabled = true;
        this.#list?.close();
        resolve({ answer: this.#answer, time: event.timeStamp });
      };
    });
  }
}
