import { BoxEditor } from "../box_editor.js";
import { element, next } from "../dom.js";
import { show } from "../play/view.js";
import { say } from "../words.js";
import { Frame, roundMs } from "./frame.js";
import { Slider } from "./slider.js";
import { useStyles } from "./styles.js";

const SMALLEST_BOX_PX = 4;

await useStyles("expectation.css");

/** One category's slider and box. */
class Rating {
  constructor(category, label, frame, { onChange, kept }) {
    const changed = () => onChange(this);
    Object.assign(this, { category, label, frame });
    this.slider = new Slider({ label: say("how_likely", { category: label }), low: say("very_unlikely"), high: say("very_likely"), onChange: changed });
    this.editor = new BoxEditor({
      width: frame.width,
      height: frame.height,
      single: true,
      smallest: SMALLEST_BOX_PX,
      onChange: (box, what) => {
        if (what === "added") this.editor.update(box, { label });
        changed();
      },
    });
    this.button = element("button", { type: "button" });
    this.button.onclick = ({ detail: presses }) => {
      changed();
      // A key press has no pointer to draw with, so it gets a box to move.
      if (!presses && !this.box) this.editor.update(this.editor.add(), { label });
      this.editor.focus();
    };
    this.state = element("span", { className: "badge" });
    const head = element("div", { className: "row" }, element("h2", {}, label), this.state, this.button);
    this.element = element("div", { className: "rating", role: "group", "aria-label": label }, head, this.slider.element);
    frame.element.append(this.editor.element);
    this.slider.set(kept?.likelihood ?? null);
    if (kept?.box) this.editor.add(kept.box);
  }

  get box() {
    return this.editor.boxes[0] ?? null;
  }

  get impossible() {
    return this.slider.value === 0;
  }

  /** The key of what is still to do; empty when done. */
  get missing() {
    if (this.slider.value === null) return "set_slider";
    return this.box || this.impossible ? "" : "draw_box";
  }

  /** `active` is the rating that a drag on the bare picture draws for. */
  draw(active) {
    this.element.classList.toggle("active", this === active);
    this.state.textContent = say(this.missing || "rating_done");
    this.state.classList.toggle("good", !this.missing);
    this.button.textContent = this.box ? say("edit_box") : say("add_box");
    this.button.disabled = this.editor.element.hidden = this.impossible;
    this.editor.element.classList.toggle("resting", this !== active);
    // A new box may start inside another. At other times, a press on any box takes hold of it.
    const drawing = !active.box && !active.impossible;
    this.editor.element.inert = this !== active && (drawing || !this.box);
  }

  get result() {
    const { box, frame } = this;
    const fractions = () => ({
      x: box.x / frame.width,
      y: box.y / frame.height,
      width: box.width / frame.width,
      height: box.height / frame.height,
    });
    return { category: this.category, likelihood: this.slider.value, box: this.impossible ? null : fractions() };
  }
}

export async function run({ trial, picture, notes, keep }) {
  const frame = new Frame(trial.size, say("expectation_picture"));
  const hint = element("p", { className: "hint", role: "status" });
  const button = element("button", { className: "primary" }, say("next"));
  const ratings = trial.categories.map(
    (category, index) => new Rating(category, trial.labels[index], frame, { onChange, kept: notes.ratings?.[index] }),
  );
  let onset = null;

  function draw(active) {
    for (const rating of ratings) rating.draw(active);
    button.disabled = ratings.some((rating) => rating.missing);
    if (active.missing === "draw_box") hint.textContent = say("draw_box_for", { category: active.label });
    else hint.textContent = active.box && !active.impossible && matchMedia("(pointer: fine)").matches ? say("box_keys") : "";
  }

  function onChange(active) {
    draw(active);
    keep({
      ratings: ratings.map(({ slider, box }) => ({ likelihood: slider.value, box })),
      elapsed: onset === null ? 0 : performance.now() - onset,
    });
  }

  draw(ratings.find((rating) => rating.missing) ?? ratings[0]);
  const heading = element("h1", { className: "prompt" }, say("expectation_question"));
  const panel = element("div", { className: "panel" }, ...ratings.map((rating) => rating.element), button, hint);
  show(element("section", { className: "trial expectation" }, heading, frame.element, panel));

  // After a reload, the clock goes on from the last change.
  onset = (await frame.appear(picture)) - (notes.elapsed ?? 0);
  const { timeStamp } = await next(button, "click");
  panel.inert = frame.element.inert = true;
  return { ratings: ratings.map((rating) => rating.result), rt_ms: roundMs(timeStamp - onset), ...frame.display };
}
