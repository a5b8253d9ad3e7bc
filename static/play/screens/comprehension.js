import { element } from "../../dom.js";
import { prose, showSheet } from "../view.js";
import { say } from "../../words.js";
import { choices, questionForm } from "./fields.js";

export async function run({ html, questions }, context) {
  const again = context.attempt > 0;
  const fields = questions.map(({ question, options }, index) => choices(`q${index}`, question, options));
  const { form, sent } = questionForm(context, ...fields);
  const warning = say("comprehension_wrong");
  showSheet(
    say("comprehension"),
    again
      ? element("p", { className: "notice warn", role: "alert" }, warning)
      : element("p", {}, say("comprehension_tries")),
    element("details", { open: again }, element("summary", {}, say("comprehension_reread")), prose(html)),
    form,
  );
  const entries = await sent;
  return { answers: questions.map(({ options }, index) => options[entries[`q${index}`]]) };
}
