import { element } from "../../dom.js";
import { prose, showSheet } from "../view.js";
import { say } from "../../words.js";
import { pressed } from "./fields.js";

export async function run({ html }) {
  const agree = element("button", { className: "primary" }, say("consent_agree"));
  const decline = element("button", {}, say("consent_decline"));
  showSheet(say("consent"), prose(html), element("p", { className: "row" }, agree, decline));
  return { agreed: (await pressed(agree, decline)) === 0 };
}
