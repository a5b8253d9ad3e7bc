import { element } from "../dom.js";
import { request } from "../play/network.js";
import { anyOf, ifEnglish, say } from "../words.js";
import { caveat, credit, liftedPanel, panel, said, scene } from "./panel.js";

const FIRST_PAUSE_MS = 1500;
const LONGEST_PAUSE_MS = 15_000;

const nameOf = (run) => run.title ?? say("results_you");

/** One trial. Its pictures load when it comes near the window. */
class LiftedTrial {
  #pictures = {};

  constructor(trial, get) {
    this.element = element("article");
    this.update(trial);
    const kinds = ["lifted", trial.guessed && "flapped", trial.radius && "blurred"].filter(Boolean);
    const near = new IntersectionObserver(
      async (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        near.disconnect();
        const replies = await Promise.all(kinds.map((kind) => get(`/${trial.position}/${kind}.png`)));
        kinds.forEach((kind, index) => (this.#pictures[kind] = URL.createObjectURL(replies[index].blob)));
        this.#draw();
      },
      { rootMargin: "100% 0px" },
    );
    near.observe(this.element);
  }

  update(trial) {
    if (JSON.stringify(trial) === JSON.stringify(this.trial)) return;
    this.trial = trial;
    this.#draw();
  }

  #draw() {
    const { trial } = this;
    const own = trial.flap ? trial.runs.filter((run) => !run.replay) : [];
    const panels = own.map((run) =>
      panel(nameOf(run), trial.guessed && scene(trial, this.#pictures, { run }), said(run), caveat(run)),
    );
    for (const run of trial.runs.filter((each) => each.replay && each.guesses.at(-1)?.text)) {
      const { text, correct } = run.guesses.at(-1);
      const words = `${say("results_replay", { model: run.title, answer: text })} ${correct ? "✓" : "✗"}`;
      panels[0].append(element("p", { className: "trail" }, words));
    }
    const row = element("div", { className: "panels" }, liftedPanel(trial, this.#pictures), ...panels);
    this.element.replaceChildren(...[row, credit(trial)].filter(Boolean));
  }
}

/** Everybody's score on the same pictures: those that every model can name, and none was trained on. */
function tally(trials) {
  const own = (trial) => trial.runs.filter((run) => !run.replay);
  const fair = trials.filter((trial) => !own(trial).some((run) => run.trained_on || run.cannot_name));
  const compared = fair.length ? fair.flatMap(own) : trials.map((trial) => trial.runs[0]);
  const runs = compared.filter((run) => run.guesses.length && (run.guesses.at(-1).outcome ?? "answered") === "answered");
  const scores = [...new Set(runs.map(nameOf))].map((name) => {
    const theirs = runs.filter((run) => nameOf(run) === name);
    const right = theirs.filter((run) => run.guesses.at(-1).correct).length;
    return element("div", {}, element("strong", {}, say("count_of", { number: right, total: theirs.length })), name);
  });
  const seen = trials.length - fair.length;
  const has = (flag) => trials.some((trial) => own(trial).some((run) => run[flag]));
  const cause = anyOf(["trained_on", "cannot_name"].filter(has).map((flag) => say(`cause_${flag}`)));
  const why = fair.length ? say("results_not_counted", { count: seen, cause }) : say("results_no_comparison", { cause });
  return seen ? [...scores, element("p", {}, why)] : scores;
}

/** Adds each flap lifted to the finish page, and fills it in as the models catch up. */
export async function showLifted(container, session) {
  const get = (path) => request("GET", `${session.api}/results${path}`, undefined, { "X-Secret": session.secret });
  const scores = element("div", { className: "tally" });
  const behind = element("div", { role: "status" });
  const sheet = element("section", { className: "sheet lifted" }, element("h2", {}, say("results")), scores, behind);
  document.head.append(element("link", { rel: "stylesheet", href: "/static/results/panel.css" }));
  container.append(sheet);

  const shown = [];
  for (let pause = FIRST_PAUSE_MS; sheet.isConnected; pause = Math.min(LONGEST_PAUSE_MS, pause * 1.05)) {
    let results;
    try {
      results = await (await get("")).json();
    } catch (refusal) {
      behind.replaceChildren(element("p", { className: "notice" }, refusal.message));
      return;
    }
    results.trials.forEach((trial, index) => {
      if (shown[index]) return shown[index].update(trial);
      shown[index] = new LiftedTrial(trial, get);
      sheet.append(shown[index].element);
    });
    scores.replaceChildren(...tally(results.trials));
    const titles = new Map(results.trials.flatMap((trial) => trial.runs).map((run) => [run.model, run.title]));
    const reasons = Object.entries(results.behind).map(
      ([model, why]) => `${say("results_waiting", { model: titles.get(model) })} ${ifEnglish(why) ?? ""}`,
    );
    if (behind.textContent !== reasons.join("")) {
      behind.replaceChildren(...reasons.map((text) => element("p", { className: "notice warn" }, text)));
    }
    if (!reasons.length) return;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
