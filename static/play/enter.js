// Asks for an assignment, and moves on to its own address.
import { element, next } from "../dom.js";
import { say } from "../words.js";
import { outwaitRepeats } from "./carry_over.js";
import { getJson, request } from "./network.js";
import { AGAIN, browserSecret, drawSecret, keepSitting, LAB } from "./secret.js";
import { prose, showSheet, showWaiting } from "./view.js";

const paragraph = (text) => element("p", {}, text);

async function requestToken(secret, parameters) {
  const reply = await request("POST", location.pathname, { secret, parameters });
  return (await reply.json()).token;
}

async function waitForPress(heading, texts, label) {
  const button = element("button", { className: "primary" }, label);
  showSheet(heading, ...texts.map(paragraph), button);
  await next(button, "click");
  showWaiting();
  await outwaitRepeats();
}

async function enter(parameters, secret = browserSecret()) {
  const token = await requestToken(secret, parameters);
  // Whoever is known only by their browser may be the next person at the same computer.
  const { named, begun, ended } = await getJson(`/api/play/${token}/visit`);
  if (!named && ended) {
    // The browser keeps its own secret, by which the server's other studies know it.
    if (AGAIN in parameters) return enter(parameters, drawSecret());
    const yours = say("browser_used_by_you");
    showSheet(say("browser_used"), paragraph(yours), paragraph(say("somebody_else")));
    return;
  }
  if (!named && begun) {
    const yours = say("browser_started_by_you");
    await waitForPress(say("browser_started"), [yours, say("somebody_else")], say("continue"));
  }
  if (!named && AGAIN in parameters) keepSitting({ token, againLink: `${location.pathname}?${AGAIN}` });
  location.replace(`/play/${token}#${secret}`);
}

/** Takes a place only on a press, since a lab's computer waits on this page. */
async function enterInLab(parameters) {
  keepSitting(null);
  const text = say("shared_computer");
  await waitForPress(say("welcome"), [text], say("start_as_new"));
  const secret = drawSecret();
  const token = await requestToken(secret, parameters);
  keepSitting({ token, secret, labLink: `${location.pathname}?${LAB}` });
  location.replace(`/play/${token}#${LAB}`);
}

async function previewHit() {
  const { heading, html } = await getJson(`${location.pathname}/instructions`);
  const notice = say("mturk_preview");
  showSheet(heading, element("p", { className: "notice" }, notice), prose(html));
}

try {
  const parameters = Object.fromEntries(new URLSearchParams(location.search));
  if (parameters.assignmentId === "ASSIGNMENT_ID_NOT_AVAILABLE") await previewHit();
  else if (LAB in parameters) await enterInLab(parameters);
  else await enter(parameters);
} catch (refusal) {
  showSheet(
    say("sorry"),
    element("p", { role: "alert" }, refusal.message),
    element("button", { onclick: () => location.reload() }, say("try_again")),
  );
}
