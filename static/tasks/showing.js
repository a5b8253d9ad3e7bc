// The fixation cross, the cue, the picture and its mask, each for a whole number of the display's frames.
import { nextFrame } from "../dom.js";

const GREY = "#808080";
const USUAL_FRAME_MS = 1000 / 60;

export function drawBlank({ context, width, height }) {
  context.fillStyle = GREY;
  context.fillRect(0, 0, width, height);
}

function drawCross(frame, [left, top, right, bottom], { boxed }) {
  const { context } = frame;
  const line = Math.ceil(frame.width / 400);
  const [x, y, arm] = [Math.round((left + right) / 2), Math.round((top + bottom) / 2), 7 * line];
  drawBlank(frame);
  context.fillStyle = context.strokeStyle = "#000";
  context.lineWidth = 2 * line;
  if (boxed) context.strokeRect(left, top, right - left, bottom - top);
  context.fillRect(x - arm, y - line, 2 * arm, 2 * line);
  context.fillRect(x - line, y - arm, 2 * line, 2 * arm);
}

/** One run through a trial's displays. */
export class Showing {
  interruption = "";
  #frame;
  #intervals = [];
  #lastFrame = null;
  #wasHidden = false;

  constructor(frame) {
    this.#frame = frame;
  }

  /** The mean of the intervals near the median: frames get dropped, and some clocks give whole milliseconds. */
  get frameMs() {
    const sorted = [...this.#intervals].sort((a, b) => a - b);
    const median = sorted[sorted.length >> 1];
    const usual = sorted.filter((interval) => Math.abs(interval - median) < median / 2);
    return usual.length ? usual.reduce((sum, interval) => sum + interval) / usual.length : USUAL_FRAME_MS;
  }

  /** Resolves with what `#hold` says of the picture and, if there is one, of the mask. */
  async run(trial, picture, mask) {
    const frame = this.#frame;
    const watching = new AbortController();
    const { signal } = watching;
    addEventListener("blur", () => (this.interruption ||= "unfocused"), { signal });
    document.addEventListener("visibilitychange", () => document.hidden && this.#hide(), { signal });

    // Until the picture has been drawn, somebody who was away can start again from the cross.
    do {
      await this.#tick();
      this.#wasHidden = false;
      await this.#hold(trial.fixation_ms, () => drawCross(frame, [0, 0, frame.width, frame.height], { boxed: false }));
      if (trial.cue_ms) await this.#hold(trial.cue_ms, () => drawCross(frame, trial.flap, { boxed: true }));
    } while (this.#wasHidden);
    if (!document.hasFocus()) this.interruption ||= "unfocused";

    const shown = await this.#hold(trial.exposure_ms, () => frame.context.drawImage(picture, 0, 0));
    const wanted = trial.mask_ms && !this.#wasHidden;
    const masked = wanted ? await this.#hold(trial.mask_ms, () => frame.context.drawImage(mask, 0, 0)) : null;
    drawBlank(frame);
    watching.abort();
    return { shown, masked };
  }

  /** A hidden tab gets no frames, and would come back with the picture still on it. */
  #hide() {
    this.interruption = "hidden";
    this.#wasHidden = true;
    drawBlank(this.#frame);
  }

  async #tick() {
    const time = await nextFrame();
    if (this.#lastFrame !== null) this.#intervals.push(time - this.#lastFrame);
    this.#lastFrame = time;
  }

  /**
   * Draws in this frame, and resolves within the frame that should draw what comes next: with the
   * onset, the frames and the duration, which is null if it was cut short.
   */
  async #hold(ms, draw) {
    const frameMs = this.frameMs;
    const wanted = Math.max(1, Math.round(ms / frameMs));
    draw();
    const onset = performance.now();
    let frames = 0;
    // Frames are counted by the clock, so that one which the browser drops still counts.
    while (!this.#wasHidden && (!frames || Math.round((performance.now() - onset) / frameMs) < wanted)) {
      await this.#tick();
      frames++;
    }
    return { onset, frames, duration: this.#wasHidden ? null : performance.now() - onset };
  }
}
