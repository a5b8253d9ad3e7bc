import { element } from "../dom.js";
import { say } from "../words.js";
import { useStyles } from "./styles.js";

const STEPS = 100;
const THUMB_PX = 26;
const LONGEST_TAP_PX = 10;

await useStyles("slider.css");

/** A slider from 0 to 1 that has no value, and shows no thumb, until it is set. */
export class Slider {
  value = null;
  #touched = false;
  #onChange;

  constructor({ label, low, high, onChange }) {
    const input = element("input", { type: "range", min: 0, max: STEPS, value: STEPS / 2, "aria-label": label });
    const ends = element("div", { className: "ends", "aria-hidden": "true" }, element("span", {}, low), element("span", {}, high));
    Object.assign(this, { input, low, high, element: element("div", { className: "slider", dir: "ltr" }, input, ends) });
    this.element.style.setProperty("--thumb", `${THUMB_PX}px`);
    this.set(null);
    this.#onChange = onChange;

    // Browsers move the thumb to a finger before they know whether it is scrolling.
    input.addEventListener("input", () => (this.#touched ? this.set(this.value) : this.#take()));
    for (const type of ["touchstart", "touchend", "touchcancel"]) {
      input.addEventListener(type, (event) => (this.#touched = event.targetTouches.length > 0), { passive: true });
    }
    input.addEventListener("pointerdown", (event) => this.#press(event));
    // Choosing the middle, where the hidden thumb already is, fires no input event.
    input.addEventListener("keydown", (event) => {
      if (event.repeat || !["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      this.#take();
    });
  }

  #take(steps = this.input.valueAsNumber) {
    this.set(steps / STEPS);
    this.#onChange();
  }

  #stepsAt({ clientX }) {
    const { left, width } = this.input.getBoundingClientRect();
    const fraction = (clientX - left - THUMB_PX / 2) / (width - THUMB_PX);
    return Math.round(STEPS * Math.min(1, Math.max(0, fraction)));
  }

  /** A finger sets the slider by a tap or by moving along it. Moving up or down scrolls. */
  #press(press) {
    if (press.button !== 0 || !press.isPrimary) return;
    const byMouse = press.pointerType === "mouse";
    const gesture = new AbortController();
    const on = (type, listener) =>
      addEventListener(type, (event) => event.pointerId === press.pointerId && listener(event), { signal: gesture.signal });
    let sliding = false;
    on("pointermove", (move) => {
      const [across, down] = [move.clientX - press.clientX, move.clientY - press.clientY].map(Math.abs);
      if (byMouse || (!sliding && Math.hypot(across, down) < LONGEST_TAP_PX)) return;
      sliding ||= across > down;
      if (sliding) this.#take(this.#stepsAt(move));
      else gesture.abort();
    });
    on("pointerup", (release) => {
      gesture.abort();
      this.#take(byMouse ? this.input.valueAsNumber : this.#stepsAt(release));
    });
    on("pointercancel", () => gesture.abort());
  }

  set(value) {
    this.value = value;
    this.element.classList.toggle("unset", value === null);
    if (value !== null) this.input.value = Math.round(value * STEPS);
    const scale = say("slider_scale", { low: this.low, high: this.high });
    this.input.ariaValueText = value === null ? `${say("slider_unset")} ${scale}` : `${this.input.value}. ${scale}`;
  }
}
