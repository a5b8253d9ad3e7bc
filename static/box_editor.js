import { element } from "./dom.js";
import { say } from "./words.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CORNERS = ["nw", "ne", "sw", "se"];
const STEPS_ACROSS = 50;
const LONGEST_TAP_PX = 5;
const SWIPE_ASPECT = 5; // a finger's stroke that is this many times longer than wide is no box

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

document.head.append(
  element("link", { rel: "stylesheet", href: new URL("box_editor.css", import.meta.url).href }),
);

/**
 * Boxes that are drawn, moved and resized by mouse, touch or keys.
 *
 * Append `element` to a positioned parent that is exactly as large as the picture. A box is
 * `{x, y, width, height, label}` in whole pixels of a `width` by `height` picture, at any zoom.
 * With `single`, a new box replaces the old one, but a finger beside the old one scrolls.
 * `onChange(box, what)` hears "added", "changed", "removed" and "selected", for what the user did
 * and not for calls of the methods.
 */
export class BoxEditor {
  #views = new Map();

  constructor({ width, height, single = false, smallest = 2, onChange = () => {} }) {
    Object.assign(this, { width, height, single, smallest, onChange, selected: null });
    this.element = element("div", {
      className: "box-editor",
      tabIndex: 0,
      role: "application",
      "aria-label": say("box_surface"),
    });
    this.element.addEventListener("pointerdown", (event) => this.#press(event));
    this.element.addEventListener("keydown", (event) => this.#key(event));
  }

  get boxes() {
    return [...this.#views.keys()];
  }

  /** Adds and selects a box: one in the middle, unless another is given. */
  add(box = this.#middle()) {
    if (this.single) this.clear();
    const corners = CORNERS.map((corner) => element("i", { "data-corner": corner }));
    const view = element("div", { className: "box", tabIndex: 0, role: "group" }, element("span"), ...corners);
    view.addEventListener("focus", () => {
      this.select(box);
      this.onChange(box, "selected");
    });
    this.#views.set(box, view);
    this.element.append(view);
    this.element.classList.toggle("full", this.single);
    this.update(box);
    this.select(box);
    return box;
  }

  update(box, changes = {}) {
    Object.assign(box, changes);
    const view = this.#views.get(box);
    view.style.left = `${(100 * box.x) / this.width}%`;
    view.style.top = `${(100 * box.y) / this.height}%`;
    view.style.width = `${(100 * box.width) / this.width}%`;
    view.style.height = `${(100 * box.height) / this.height}%`;
    view.firstChild.textContent = box.label ?? "";
    view.ariaLabel = say("box_described", { ...box, label: box.label || say("box") });
  }

  remove(box) {
    if (this.selected === box) this.selected = null;
    this.#views.get(box).remove();
    this.#views.delete(box);
    this.element.classList.remove("full");
  }

  clear() {
    for (const box of this.boxes) this.remove(box);
  }

  select(box) {
    this.selected = box;
    for (const [each, view] of this.#views) view.classList.toggle("selected", each === box);
  }

  /** Gives the keys to a box, or to the picture if there is none. */
  focus(box = this.selected) {
    (this.#views.get(box) ?? this.element).focus({ preventScroll: true });
  }

  #middle() {
    const [width, height] = [Math.ceil(this.width / 5), Math.ceil(this.height / 5)];
    return { x: (this.width - width) >> 1, y: (this.height - height) >> 1, width, height };
  }

  #boxAt(target) {
    return this.boxes.find((box) => this.#views.get(box).contains(target));
  }

  #pixel({ clientX, clientY }) {
    const shown = this.element.getBoundingClientRect();
    return {
      x: Math.round(((clientX - shown.left) * this.width) / shown.width),
      y: Math.round(((clientY - shown.top) * this.height) / shown.height),
    };
  }

  #inside({ x, y, width, height }) {
    width = clamp(width, this.smallest, this.width);
    height = clamp(height, this.smallest, this.height);
    return { x: clamp(x, 0, this.width - width), y: clamp(y, 0, this.height - height), width, height };
  }

  #between(one, other) {
    const xs = [one.x, other.x].map((x) => clamp(x, 0, this.width));
    const ys = [one.y, other.y].map((y) => clamp(y, 0, this.height));
    const [width, height] = [Math.abs(xs[0] - xs[1]), Math.abs(ys[0] - ys[1])];
    return this.#inside({ x: Math.min(...xs), y: Math.min(...ys), width, height });
  }

  /** The box that a drag from `start` to any later pixel makes of `before`. */
  #dragging(start, before, corner) {
    if (!before) return (to) => this.#between(start, to);
    const { x, y, width, height } = before;
    const shifted = (from, to) => ({ x: from.x + to.x - start.x, y: from.y + to.y - start.y });
    if (!corner) return (to) => this.#inside({ ...shifted({ x, y }, to), width, height });
    const [north, west] = [corner[0] === "n", corner[1] === "w"];
    const held = { x: west ? x : x + width, y: north ? y : y + height };
    const fixed = { x: west ? x + width : x, y: north ? y + height : y };
    return (to) => this.#between(fixed, shifted(held, to));
  }

  #press(press) {
    if (press.button !== 0 || !press.isPrimary) return;
    // Shift draws a new box inside an old one.
    const held = press.shiftKey ? undefined : this.#boxAt(press.target);
    const byTouch = press.pointerType === "touch";
    if (byTouch && !held && this.single && this.boxes.length) return;
    press.preventDefault();
    const before = { ...held };
    const shape = this.#dragging(this.#pixel(press), held, press.target.dataset.corner);
    let dragged = null;
    this.focus(held ?? null);
    this.element.setPointerCapture(press.pointerId);

    const drag = new AbortController();
    const on = (type, listener) =>
      this.element.addEventListener(type, (event) => event.isPrimary && listener(event), { signal: drag.signal });
    on("pointermove", (move) => {
      const travel = Math.hypot(move.clientX - press.clientX, move.clientY - press.clientY);
      if (!dragged && travel < LONGEST_TAP_PX) return;
      const changes = shape(this.#pixel(move));
      dragged ??= held ?? this.add(changes);
      this.update(dragged, changes);
    });
    const undo = () => (held ? this.update(held, before) : this.remove(dragged));
    on("pointerup", ({ clientX, clientY }) => {
      drag.abort();
      if (!dragged) return;
      const [across, down] = [clientX - press.clientX, clientY - press.clientY].map(Math.abs);
      if (byTouch && !held && Math.max(across, down) > SWIPE_ASPECT * Math.min(across, down)) {
        undo();
        scrollBy({ top: press.clientY - clientY, behavior: "smooth" });
        return;
      }
      this.focus(dragged);
      this.onChange(dragged, held ? "changed" : "added");
    });
    on("pointercancel", () => {
      drag.abort();
      if (dragged) undo();
    });
  }

  #key(event) {
    const box = this.#boxAt(event.target);
    const arrow = ARROWS[event.key];
    if (box && arrow) {
      const step = event.altKey ? 1 : Math.ceil(this.width / STEPS_ACROSS);
      const [across, down] = event.shiftKey ? ["width", "height"] : ["x", "y"];
      const changes = { [across]: box[across] + arrow[0] * step, [down]: box[down] + arrow[1] * step };
      this.update(box, this.#inside({ ...box, ...changes }));
      this.onChange(box, "changed");
    } else if (box && ["Delete", "Backspace"].includes(event.key)) {
      this.focus(null);
      this.remove(box);
      this.onChange(box, "removed");
    } else if (!box && ["Enter", " "].includes(event.key)) {
      const kept = this.single && this.selected;
      this.focus(kept || this.add());
      if (!kept) this.onChange(this.selected, "added");
    } else {
      return;
    }
    event.preventDefault();
  }
}
