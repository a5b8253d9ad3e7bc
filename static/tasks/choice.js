import { element } from "../dom.js";

const NUMBER_KEYS = 9;

/** A button for each option. They stay blank until `ask` is called, so that they guide no click. */
export class Choice {
  #options;
  #buttons;

  constructor(question, options) {
    this.#options = options;
    const keys = options.length <= NUMBER_KEYS;
    this.#buttons = options.map(({ label }, index) =>
      element("button", { disabled: true, ...(keys && { "aria-keyshortcuts": index + 1 }) }, element("bdi", {}, label)),
    );
    const group = { className: "options closed", role: "group", tabIndex: -1, "aria-label": question };
    this.element = element("div", group, ...this.#buttons);
    this.element.style.setProperty("--count", options.length);
  }

  /** Resolves with the chosen option's name and the time of the choice. */
  ask() {
    const answered = new AbortController();
    const onKey = ({ code, ctrlKey, metaKey, altKey }) => {
      if (!this.element.isConnected) return answered.abort();
      if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
      // By the key's place, since some keyboards need Shift for digits, and some have other digits.
      this.element.querySelector(`[aria-keyshortcuts="${code?.match(/^(?:Digit|Numpad)(\d)$/)?.[1]}"]`)?.click();
    };
    addEventListener("keydown", onKey, { signal: answered.signal });
    this.element.classList.remove("closed");
    // Not on a button, which a stray Enter would then favour.
    this.element.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
    return new Promise((resolve) => {
      this.#buttons.forEach((button, index) => {
        button.disabled = false;
        button.onclick = ({ timeStamp }) => {
          answered.abort();
          for (const each of this.#buttons) each.disabled = true;
          button.classList.add("primary");
          resolve({ answer: this.#options[index].name, time: timeStamp });
        };
      });
    });
  }
}
