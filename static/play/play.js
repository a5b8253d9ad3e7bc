// Leads a participant through screens and trials. The server alone knows where they stand.
import { element } from "../dom.js";
import { ifEnglish, say } from "../words.js";
import { outwaitRepeats } from "./carry_over.js";
import { showEnding } from "./ending.js";
import { loadModule } from "./modules.js";
import { getJson, Refusal, requestOnce } from "./network.js";
import { Outbox } from "./outbox.js";
import { readSecret } from "./secret.js";
import { recall, remember } from "./storage.js";
import { OutOfStep, Trials } from "./trials.js";
import { showProgress, showSheet } from "./view.js";
import { EventLogger } from "./event_logger.js";
import { offerWithdrawal } from "./withdrawal.js";

const MOST_REFUSALS_IN_A_ROW = 3;
const STAY_EVERY_MS = 60_000;

const token = location.pathname.split("/").pop();
const session = {
  token,
  ...readSecret(token),
  api: `/api/play/${token}`,
  outbox: new Outbox(token),
};
const eventLogger = new EventLogger(session);

// Until the first click or answer, a place is held only while the page says that it is open.
const staying = setInterval(() => {
  requestOnce("POST", `${session.api}/stay`).catch(() => clearInterval(staying));
}, STAY_EVERY_MS);

async function readProgress() {
  await session.outbox.drained();
  return getJson(session.api);
}

/** Checked again and again: a window can shrink, and a link can be opened on another device. */
async function meetRequirements({ requirements }) {
  if (requirements) await (await loadModule("./screens/equipment.js")).meet(requirements);
}

async function passScreen({ key, kind, attempt, content }) {
  const { run } = await loadModule(`./screens/${kind}.js`);
  const path = `${session.api}/screens/${key}/${attempt}`;
  const earlier = recall(`screen:${token}`);
  const keep = (notes) => remember(`screen:${token}`, { path, notes });
  const reply = await run(content, { attempt, notes: earlier?.path === path ? earlier.notes : {}, keep });
  const saved = await session.outbox.put(path, reply);
  remember(`screen:${token}`, null);
  return saved.json();
}

async function playTrials(trials, progress) {
  let { actions } = progress;
  for (let position = progress.position; position < Math.min(progress.unlocked, trials.count); position++) {
    await meetRequirements(progress);
    await eventLogger.during(position, progress.calibrated_screen, () => trials.run(position, actions));
    actions = [];
    clearInterval(staying);
  }
}

async function play() {
  const trials = await Trials.load(session);
  let progress = await readProgress();
  let refusals = 0;
  while (!progress.ending) {
    trials.preload(progress.position);
    try {
      if (progress.screen) {
        showProgress(progress.position / trials.count, "");
        await meetRequirements(progress);
        progress = await passScreen(progress.screen);
      } else {
        await playTrials(trials, progress);
        progress = await readProgress();
      }
      refusals = 0;
    } catch (error) {
      // Most often another tab has moved on. Pick up from what is stored.
      if (!(error instanceof Refusal || error instanceof OutOfStep)) throw error;
      const stood = progress.position;
      progress = await readProgress();
      refusals = error instanceof Refusal && progress.position === stood ? refusals + 1 : 0;
      if (refusals === MOST_REFUSALS_IN_A_ROW) throw error;
    }
  }
  clearInterval(staying);
  showProgress(1, "");
  await showEnding(progress, session);
}

// Back may bring the page out of the browser's cache, as it was long ago.
addEventListener("pageshow", (event) => event.persisted && location.reload());

offerWithdrawal(session);
play().catch((error) => {
  showSheet(
    say("went_wrong"),
    element("p", { role: "alert" }, error instanceof Refusal ? error.message : ifEnglish(error.message)),
    element("p", {}, say("went_wrong_advice")),
    element("button", { className: "primary", onclick: () => outwaitRepeats().then(() => location.reload()) }, say("reload")),
  );
});
