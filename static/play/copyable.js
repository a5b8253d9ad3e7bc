import { element } from "../dom.js";
import { say } from "../words.js";

/** Text beside a button that copies it. */
export function copyable(text, properties) {
  const shown = element("code", { dir: "ltr", ...properties }, text);
  const copy = element("button", {}, say("copy"));
  copy.onclick = async () => {
    getSelection().selectAllChildren(shown);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = say("copied");
    } catch {
      // Plain HTTP and recruiters' frames have no clipboard.
      copy.textContent = say("selected");
    }
  };
  return element("p", { className: "row" }, shown, copy);
}
