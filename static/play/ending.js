import { element } from "../dom.js";
import { say } from "../words.js";
import { outwaitRepeats } from "./carry_over.js";
import { copyable } from "./copyable.js";
import { loadModule } from "./modules.js";
import { prose, showSheet } from "./view.js";

function codeBlock(code) {
  const shown = copyable(code, { className: "code", id: "completion-code" });
  return element("div", {}, element("p", {}, say("completion_code")), shown);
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
  return element("p", {}, element("button", { onclick }, say("clear_page")));
}

export async function showEnding({ status, ending }, session) {
  if (session.handedOver) {
    showSheet(say("sitting_over"), element("p", {}, say("sitting_over_text")));
    return;
  }
  const { hand_back: back } = ending;
  const hasAnswers = status === "completed" || status === "screened_out";
  document.getElementById("withdraw").hidden = !hasAnswers;
  document.getElementById("pausing").hidden = true;
  showSheet(
    say(status),
    element("p", {}, say(`${status}_text`)),
    prose(ending.debriefing),
    back.code && codeBlock(back.code),
    back.message && element("p", { className: "notice" }, back.message),
    back.url && wayBack(back),
    session.labLink && handOver(session.labLink),
    session.againLink && element("p", {}, element("a", { className: "button", href: session.againLink }, say("play_again"))),
    hasAnswers && element("p", { className: "muted later" }, say(session.labLink ? "withdraw_later_in_lab" : "withdraw_later")),
  );
  if (ending.show_results) {
    const { showLifted } = await loadModule("../results/lifted.js");
    await showLifted(document.getElementById("view"), session);
  }
}
