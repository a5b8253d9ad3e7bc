import { element } from "../dom.js";
import { outwaitRepeats } from "./carry_over.js";
import { copyable } from "./copyable.js";
import { loadModule } from "./modules.js";
import { prose, showSheet } from "./view.js";

const ENDINGS = {
  completed: ["Thank you!", "All your answers are stored."],
  declined: ["You have not taken part", "Thank you for considering this study."],
  screened_out: ["The study ends here", "You cannot go on with this study. Thank you for your time."],
  withdrawn: ["You have withdrawn", "Your answers have been deleted."],
};
const LATER = "You can withdraw your answers later, in the browser in which you started. Keep this page’s address.";
const LATER_IN_LAB = "To withdraw your answers after you have left, ask the researchers.";

function codeBlock(code) {
  const shown = copyable(code, { className: "code", id: "completion-code" });
  return element("div", {}, element("p", {}, "Your completion code:"), shown);
}

function wayBack({ url, label, form }) {
  if (!form) return element("p", {}, element("a", { className: "button primary", href: url }, label));
  const fields = Object.entries(form).map(([name, value]) =>
    element("input", { type: "hidden", name, value }),
  );
  const send = element("button", { className: "primary" }, label);
  return element("form", { method: "post", action: url }, ...fields, send);
}

function handOver(labLink) {
  // Replaced, so that Back does not lead the next person here.
  const onclick = () => outwaitRepeats().then(() => location.replace(labLink));
  return element("p", {}, element("button", { onclick }, "Finish and clear this page"));
}

export async function showEnding({ status, ending }, session) {
  if (session.handedOver) {
    showSheet("This sitting is over", element("p", {}, "Please ask the researchers what to do next."));
    return;
  }
  const [heading, text] = ENDINGS[status];
  const { hand_back: back } = ending;
  const hasAnswers = status === "completed" || status === "screened_out";
  document.getElementById("withdraw").hidden = !hasAnswers;
  document.getElementById("pausing").hidden = true;
  showSheet(
    heading,
    element("p", {}, text),
    prose(ending.debriefing),
    back.code && codeBlock(back.code),
    back.message && element("p", { className: "notice" }, back.message),
    back.url && wayBack(back),
    session.labLink && handOver(session.labLink),
    hasAnswers && element("p", { className: "muted later" }, session.labLink ? LATER_IN_LAB : LATER),
  );
  if (ending.show_results) {
    const { showLifted } = await loadModule("../results/lifted.js");
    await showLifted(document.getElementById("view"), session);
  }
}
