import { element } from "../dom.js";
import { show } from "../play/view.js";
import { say } from "../words.js";
import { AnswerForm } from "./answer.js";
import { Frame, roundMs } from "./frame.js";
import { listenForPoints } from "./pointing.js";
import { Waiting } from "./waiting.js";

const QUESTION = say("flap_question");
const MOST_PIPS = 12;

export async function run({ trial, picture, actions, act, notes, keep, draft }) {
  const frame = new Frame(trial.size, say("flap_picture"));
  const prompt = element("span", { "aria-live": "polite" });
  const pips = Array.from({ length: trial.clicks }, () => element("i"));
  const hint = element("p", { className: "hint", "aria-live": "polite" });
  const form = new AnswerForm(QUESTION, say("clicks_first"));
  const budget = element("span", { className: "pips" }, ...pips);
  const heading = element("h1", { className: "prompt" }, prompt, budget);
  show(element("section", { className: "trial" }, heading, frame.element, form.element, hint));

  const clicks = [];
  const delays = notes.delays ?? [];
  let waited = notes.waited ?? 0; // until the last click, from which the clock goes on after a reload
  const waiting = new Waiting(waited, showHint);
  let drawn = null; // settles once the latest click's circle is on the canvas

  function showBudget() {
    const left = trial.clicks - clicks.length;
    pips.forEach((pip, index) => pip.classList.toggle("used", index >= left));
    // On a phone the heading would take a second line, and move the picture.
    budget.hidden = !left || pips.length > MOST_PIPS;
    prompt.textContent = left ? say("clicks_left", { count: left }) : QUESTION;
    showHint();
  }

  function showHint() {
    const mayUseKeys = clicks.length < trial.clicks && matchMedia("(pointer: fine)").matches;
    hint.textContent = waiting.isLong ? say("loading_picture") : mayUseKeys ? say("click_keys") : "";
  }

  async function reveal(click) {
    const index = clicks.push(click) - 1;
    const mark = frame.place(element("span", { className: "mark pending" }), click);
    showBudget();
    // A circle that had gone before a reload does not come back.
    const gone = trial.one_circle && index < actions.length - 1;
    // Replies may be decoded in any order, and a lone circle must be the last click's.
    if (!gone) {
      drawn = Promise.all([act(index, click), drawn]).then(([circle]) => draw(circle, click));
      await waiting.for(drawn);
    }
    mark.classList.remove("pending");
    return index;
  }

  function draw(circle, { x, y }) {
    if (trial.one_circle) frame.context.drawImage(picture, 0, 0);
    frame.context.drawImage(circle, Math.max(0, x - trial.radius), Math.max(0, y - trial.radius));
  }

  function spendClicks(onset) {
    const spent = new AbortController();
    const reveals = [];
    return new Promise((resolve, reject) => {
      const choose = (pixel, time) => {
        if (clicks.some(({ x, y }) => Math.hypot(x - pixel.x, y - pixel.y) < trial.spacing)) {
          hint.textContent = say("clicked_already");
          return;
        }
        waited = waiting.total;
        keep({ delays, waited });
        const revealed = reveal({ ...pixel, time_ms: roundMs(time - onset) }).then((index) => {
          delays[index] = roundMs(performance.now() - time);
          keep({ delays, waited });
        });
        reveals.push(revealed.catch(reject));
        if (clicks.length === trial.clicks) {
          spent.abort();
          Promise.all(reveals).then(resolve);
        }
      };
      listenForPoints(frame, choose, spent.signal);
    });
  }

  showBudget();
  // After a reload, the clock goes on from the last stored click.
  const onset = (await frame.appear(picture)) - (actions.at(-1)?.time_ms ?? 0);
  // Models are told where the flap is; on a dark photograph, people could not tell.
  frame.outline(trial.flap);
  await Promise.all(actions.map(reveal));
  if (clicks.length < trial.clicks) await spendClicks(onset);

  const { answer, time } = await form.ask(draft);
  return {
    answer,
    rt_ms: roundMs(time - onset),
    wait_ms: roundMs(waiting.total),
    reveal_ms: clicks.map((_, index) => delays[index] ?? null),
    ...frame.display,
  };
}
