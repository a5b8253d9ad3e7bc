import { element } from "../dom.js";
import { say } from "../words.js";
import { ignoreRepeats } from "./carry_over.js";

/** Replaces what the page shows, and tells screen readers so by moving the focus. */
export function show(...children) {
  const view = document.getElementById("view");
  view.replaceChildren(...children);
  view.focus({ preventScroll: true });
  scrollTo(0, 0);
  ignoreRepeats();
}

export function showSheet(heading, ...children) {
  show(element("section", { className: "sheet" }, element("h1", {}, heading), ...children));
}

export function showWaiting(text = say("loading")) {
  show(element("p", { className: "waiting" }, text));
}

/** For Markdown that the server has rendered, with any raw HTML in it escaped. */
export function prose(html) {
  const block = element("div", { innerHTML: html });
  for (const link of block.querySelectorAll("a")) link.target = "_blank";
  return block;
}

export function showProgress(fraction, text) {
  document.getElementById("progress").value = fraction;
  document.getElementById("counter").textContent = text;
}
