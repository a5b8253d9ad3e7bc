import { element } from "../../dom.js";
import { typedNumber } from "../../numbers.js";
import { showSheet } from "../view.js";
import { say } from "../../words.js";
import { choices, questionForm } from "./fields.js";

function numberProblem({ minimum, maximum }, text) {
  const number = typedNumber(text);
  if (!Number.isFinite(number)) return say("number_needed");
  if (minimum !== null && number < minimum) return say("number_least", { number: minimum });
  return maximum !== null && number > maximum ? say("number_most", { number: maximum }) : "";
}

function field(asked, name, longestText) {
  const { kind, required, options, minimum, low_label: low, high_label: high } = asked;
  const wording = [asked.question, !required && element("span", { className: "muted" }, " ", say("optional"))];
  const labelled = (control) => element("label", {}, element("span", {}, ...wording), control);
  if (kind === "number") {
    // Some phones' decimal keys have no minus.
    const inputMode = minimum !== null && minimum >= 0 ? "decimal" : "text";
    const input = element("input", { className: "number", inputMode, autocomplete: "off", name, required });
    input.oninput = () => input.setCustomValidity(input.value && numberProblem(asked, input.value));
    return labelled(input);
  }
  if (kind === "text") {
    const area = element("textarea", { name, required, rows: 2, maxLength: longestText });
    area.oninput = () => area.setCustomValidity(required && !area.value.trim() ? say("answer_needed") : "");
    return labelled(area);
  }
  const group = choices(name, wording, options, { required, className: kind === "scale" ? "scale" : "choices" });
  if (low || high) {
    const end = (point, meaning) => element("span", {}, meaning && `${point}: ${meaning}`);
    group.append(element("p", { className: "ends", id: `${name}-ends` }, end(options[0], low), end(options.at(-1), high)));
    group.setAttribute("aria-describedby", `${name}-ends`);
  }
  if (!required) {
    const onclick = () => {
      for (const input of group.querySelectorAll("input")) input.checked = false;
      group.dispatchEvent(new Event("input", { bubbles: true }));
    };
    group.append(element("button", { type: "button", className: "quiet clear", onclick }, say("clear_answer")));
  }
  return group;
}

function answerOf({ kind, options }, entry) {
  if (!entry) return null;
  if (kind === "text") return entry.replace(/\p{Surrogate}/gu, "");
  return kind === "number" ? typedNumber(entry) : options[entry];
}

export async function run({ questions, longest_text: longestText }, context) {
  const fields = questions.map((asked, index) => field(asked, `q${index}`, longestText));
  const { form, sent } = questionForm(context, ...fields);
  for (const control of form.elements) control.oninput?.(); // entries may have outlived a reload
  showSheet(questions.length > 1 ? say("last_questions") : say("last_question"), form);
  const entries = await sent;
  const answers = questions.map((asked, index) => [asked.name, answerOf(asked, entries[`q${index}`])]);
  return { answers: Object.fromEntries(answers) };
}
