// Asks for an assignment, and moves on to its own address.
import { element, next } from "../dom.js";
import { outwaitRepeats } from "./carry_over.js";
import { getJson, request } from "./network.js";
import { browserSecret, drawSecret, keepSitting, LAB } from "./secret.js";
import { prose, showSheet, showWaiting } from "./view.js";

const SOMEBODY_ELSE = "If it was somebody else, use your own device, or ask the researchers for the link for shared computers.";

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

async function enter(parameters) {
  const secret = browserSecret();
  const token = await requestToken(secret, parameters);
  // Whoever is known only by their browser may be the next person at the same computer.
  const { named, begun, ended } = await getJson(`/api/play/${token}/visit`);
  if (!named && ended) {
    const yours = "If that was you, your last page, with any completion code, is in this browser’s history.";
    showSheet("This browser has already been used for this study", paragraph(yours), paragraph(SOMEBODY_ELSE));
    return;
  }
  if (!named && begun) {
    const yours = "If that was you, continue where you stopped.";
    await waitForPress("This study has been started in this browser", [yours, SOMEBODY_ELSE], "Continue");
  }
  location.replace(`/play/${token}#${secret}`);
}

/** Takes a place only on a press, since a lab's computer waits on this page. */
async function enterInLab(parameters) {
  keepSitting(null);
  const text = "This computer is shared. Whoever starts here takes part as a new person.";
  await waitForPress("Welcome", [text], "Start as a new participant");
  const secret = drawSecret();
  const token = await requestToken(secret, parameters);
  keepSitting({ token, secret, labLink: `${location.pathname}?${LAB}` });
  location.replace(`/play/${token}#${LAB}`);
}

async function previewHit() {
  const { heading, html } = await getJson(`${location.pathname}/instructions`);
  const notice = "This is a preview. Accept the HIT to take part.";
  showSheet(heading, element("p", { className: "notice" }, notice), prose(html));
}

try {
  const parameters = Object.fromEntries(new URLSearchParams(location.search));
  if (parameters.assignmentId === "ASSIGNMENT_ID_NOT_AVAILABLE") await previewHit();
  else if (LAB in parameters) await enterInLab(parameters);
  else await enter(parameters);
} catch (refusal) {
  showSheet(
    "Sorry",
    element("p", { role: "alert" }, refusal.message),
    element("button", { onclick: () => location.reload() }, "Try again"),
  );
}
