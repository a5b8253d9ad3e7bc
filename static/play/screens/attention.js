import { showSheet } from "../view.js";
import { say } from "../../words.js";
import { choices, questionForm } from "./fields.js";

export async function run({ question, options }, context) {
  const { form, sent } = questionForm(context, choices("chosen", question, options));
  showSheet(say("attention"), form);
  return { chosen: options[(await sent).chosen] };
}
