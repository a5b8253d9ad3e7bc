// Runs trials through the task's module, and gives that module all it needs.
import { element, next } from "../dom.js";
import { offer } from "../tasks/answer.js";
import { say } from "../words.js";
import { rateConfidence } from "./confidence.js";
import { loadModule } from "./modules.js";
import { decode, getJson, request } from "./network.js";
import { recall, remember } from "./storage.js";
import { showProgress, showSheet, showWaiting } from "./view.js";

const PICTURES_AHEAD = 2;

/** The server holds something else than this tab believes. */
export class OutOfStep extends Error {}

export class Trials {
  #session;
  #list;
  #task;
  #pictures = new Map();

  static async load(session) {
    const trials = new Trials();
    trials.#session = session;
    trials.#list = await getJson(`${session.api}/trials`);
    trials.#task = await loadModule(`../tasks/${trials.#list.task}.js`);
    return trials;
  }

  get count() {
    return this.#list.trials.length;
  }

  /** Keeps this trial's picture and the next few decoded, and no others. */
  preload(position) {
    for (const held of this.#pictures.keys()) {
      if (held < position) this.#pictures.delete(held);
    }
    let earlier = Promise.resolve();
    for (let ahead = position; ahead <= position + PICTURES_AHEAD && ahead < this.count; ahead++) {
      if (!this.#pictures.has(ahead)) {
        const load = async () => decode((await request("GET", `${this.#path(ahead)}/picture`)).blob);
        this.#pictures.set(ahead, earlier.then(load));
      }
      earlier = this.#pictures.get(ahead);
    }
  }

  /** Plays one trial, whose stored actions are `actions`. */
  async run(position, actions) {
    const watching = new AbortController();
    try {
      await this.#run(position, actions, watching.signal);
    } finally {
      watching.abort();
    }
  }

  async #run(position, actions, signal) {
    const { outbox, token } = this.#session;
    const { practice } = this.#list;
    this.preload(position);
    const counter =
      position < practice
        ? say("practice_counter", { number: position + 1, total: practice })
        : say("count_of", { number: position + 1 - practice, total: this.count - practice });
    showProgress(position / this.count, counter);
    showWaiting(say("loading_picture"));
    const picture = await this.#pictures.get(position);

    const readKept = () => {
      const kept = recall(`trial:${token}`);
      return kept?.position === position ? kept : null;
    };
    const keep = (changes) => {
      if (!signal.aborted) remember(`trial:${token}`, { position, notes: {}, ...readKept(), ...changes });
    };
    const earlier = readKept();
    keep({});
    let granted = actions.length;
    const outOfStep = new Promise((_, reject) => {
      const check = () => this.#checkStep(position, () => granted).catch(reject);
      document.addEventListener("visibilitychange", check, { signal });
    });

    const act = async (index, action, options) => {
      const reply = await outbox.put(`${this.#path(position)}/actions/${index}`, action, options);
      granted = Math.max(granted, index + 1);
      const stored = JSON.parse(reply.headers.get("X-Action"));
      if (stored.time_ms !== action.time_ms) throw new OutOfStep();
      return reply.blob.size ? decode(reply.blob) : null;
    };
    const context = {
      trial: this.#list.trials[position],
      picture,
      actions,
      act,
      get notes() {
        return readKept()?.notes ?? {};
      },
      keep: (notes) => keep({ notes }),
      draft: { text: earlier?.answer ?? "", keep: (answer) => keep({ answer }) },
      signal,
    };
    const fields = await Promise.race([this.#answer(context, earlier?.unrated, keep), outOfStep]);

    const response = { ...fields, resumed: earlier !== null || actions.length > 0 };
    const receipt = await (await outbox.put(`${this.#path(position)}/response`, response)).json();
    if (readKept()) remember(`trial:${token}`, null);
    if (receipt.feedback) await showFeedback(receipt.feedback, this.#task.FEEDBACK);
    if (receipt.repeat) throw new OutOfStep();
  }

  /** An answer that waits for its rating outlives a reload, which thus gives no second try. */
  async #answer(context, unrated, keep) {
    const { offer: number, search, confidence_points: points } = context.trial.response ?? {};
    const options = this.#list.offers[number];
    offer({ options, search });
    const fields = unrated ?? (await this.#task.run(context));
    if (!points) return fields;
    keep({ unrated: fields });
    const label = options?.find(({ name }) => name === fields.answer)?.label;
    const rating = await rateConfidence(label ?? fields.answer, points);
    keep({ unrated: null });
    return { ...fields, ...rating };
  }

  /** On coming back to this tab, see whether another has moved on. */
  async #checkStep(position, granted) {
    if (document.hidden || this.#session.outbox.busy) return;
    const now = await getJson(this.#session.api);
    if (this.#session.outbox.busy) return;
    if (now.ending || now.position !== position || now.actions.length > granted()) {
      throw new OutOfStep();
    }
  }

  #path(position) {
    return `${this.#session.api}/trials/${position}`;
  }
}

async function showFeedback({ correct, category }, label = say("feedback_hidden")) {
  const button = element("button", { className: "primary" }, say("continue"));
  const hidden = element("p", {}, label, " ", element("strong", {}, category));
  showSheet(correct ? say("feedback_right") : say("feedback_wrong"), hidden, button);
  button.focus();
  await next(button, "click");
}
