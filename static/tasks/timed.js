import { element, next } from "../dom.js";
import { show } from "../play/view.js";
import { say } from "../words.js";
import { AnswerForm } from "./answer.js";
import { Frame, roundMs } from "./frame.js";
import { drawBlank, Showing } from "./showing.js";
import { useStyles } from "./styles.js";

const LOST = { interrupted: true, interruption: "lost" };

await useStyles("timed.css");

export const run = (context) => runTimed(context, say("timed_question"));

/** What was loaded ahead, as `context.picture`, is the mask. */
export async function runTimed(context, question) {
  const { trial, actions, act, keep, draft } = context;
  const frame = new Frame(trial.size, say("timed_picture"));
  const heading = element("h1", { className: "prompt", "aria-live": "polite" }, say("timed_prompt"));
  const hint = element("p", { className: "hint", role: "status" });
  const form = new AnswerForm(question);
  const section = element("section", { className: "trial timed" }, heading, frame.element, form.element, hint);
  drawBlank(frame);
  show(section);

  // The server gives the picture once. It is here, and decoded, before the cross appears.
  let picture = null;
  if (!actions.length) {
    await ready(frame);
    hint.textContent = say("loading_picture");
    picture = await act(0, { time_ms: 0 }, { once: true });
  }
  hint.textContent = picture ? "" : say("no_second_look");

  // Notes are those of a showing that ran its course, before a reload or in another tab.
  let timing = "frames" in context.notes ? context.notes : LOST;
  if (picture) {
    section.classList.add("showing");
    timing = await showOnce(frame, trial, picture, context.picture);
    section.classList.remove("showing");
    keep(timing);
  }

  heading.textContent = question;
  const onset = timing.onset_unix_ms ? timing.onset_unix_ms - performance.timeOrigin : performance.now();
  const { answer, time } = await form.ask(draft);
  return { answer, rt_ms: roundMs(time - onset), ...timing, ...frame.display };
}

async function ready(frame) {
  const button = element("button", { className: "primary" }, say("ready"));
  frame.element.append(button);
  button.focus({ preventScroll: true });
  await next(button, "click");
  button.remove();
}

async function showOnce(frame, trial, picture, mask) {
  const showing = new Showing(frame);
  const { shown, masked } = await showing.run(trial, picture, mask);
  const { onset, frames, duration } = shown;
  picture.close();
  const { frameMs, interruption } = showing;
  return {
    measured_ms: duration && roundMs(duration),
    frames,
    frame_ms: Math.round(frameMs * 100) / 100,
    timing_missed: duration !== null && Math.abs(duration - trial.exposure_ms) > frameMs,
    ...(masked && { mask_measured_ms: masked.duration && roundMs(masked.duration), mask_frames: masked.frames }),
    interrupted: Boolean(interruption),
    interruption,
    onset_unix_ms: roundMs(performance.timeOrigin + onset),
    ...placeOnScreen(frame),
  };
}

/** For an eye tracker. A page knows where it is on the screen only when it fills it. */
function placeOnScreen({ canvas }) {
  if (Math.abs(innerWidth - screen.width) > 1 || Math.abs(innerHeight - screen.height) > 1) return {};
  const { left, top } = canvas.getBoundingClientRect();
  return { screen_left: left * devicePixelRatio, screen_top: top * devicePixelRatio };
}
