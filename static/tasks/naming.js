import { element } from "../dom.js";
import { show } from "../play/view.js";
import { say } from "../words.js";
import { AnswerForm } from "./answer.js";
import { Frame, roundMs } from "./frame.js";
import { useStyles } from "./styles.js";

const QUESTION = say("naming_question");

await useStyles("naming.css");

export async function run({ trial, picture, draft }) {
  const frame = new Frame(trial.size, say("naming_picture"));
  const form = new AnswerForm(QUESTION);
  const heading = element("h1", { className: "prompt" }, QUESTION);
  show(element("section", { className: "trial" }, heading, frame.element, form.element));

  const onset = await frame.appear(picture);
  frame.outline(trial.target, "target");
  const { answer, time } = await form.ask(draft);
  return { answer, rt_ms: roundMs(time - onset), ...frame.display };
}
