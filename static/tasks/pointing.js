import { element } from "../dom.js";
import { say } from "../words.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEPS_ACROSS = 25;
const LONGEST_TAP_PX = 12;

/** Calls `choose(pixel, time)` for each click, tap or key press on a frame, until `signal`. */
export function listenForPoints(frame, choose, signal) {
  const surface = frame.element;
  const on = (type, listener) => surface.addEventListener(type, listener, { signal });
  surface.classList.add("clickable");
  surface.tabIndex = 0;
  surface.role = "application";
  surface.ariaLabel = say("click_surface");
  signal.addEventListener("abort", () => {
    surface.classList.remove("clickable");
    surface.removeAttribute("tabindex");
  });

  // Pointer events keep fractions of a pixel, which click events round away.
  let pressed = null;
  on("pointerdown", (event) => {
    surface.classList.remove("keys");
    if (event.button === 0 && event.isPrimary) pressed = { event, pixel: frame.pixelAt(event) };
  });
  on("pointercancel", () => (pressed = null));
  on("pointerup", ({ clientX, clientY }) => {
    if (!pressed) return;
    const { event, pixel } = pressed;
    pressed = null;
    const travel = Math.hypot(clientX - event.clientX, clientY - event.clientY);
    if (event.pointerType === "mouse" || travel <= LONGEST_TAP_PX) choose(pixel, event.timeStamp);
  });

  let at = { x: frame.width >> 1, y: frame.height >> 1 };
  const cursor = frame.place(element("span", { className: "cursor" }), at);
  on("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    if (arrow) {
      const step = event.shiftKey ? 1 : Math.ceil(frame.width / STEPS_ACROSS);
      at = frame.clamp({ x: at.x + arrow[0] * step, y: at.y + arrow[1] * step });
      frame.place(cursor, at);
    } else if (!event.repeat && surface.classList.contains("keys")) {
      // Only once the cursor shows where the click will fall.
      choose(at, event.timeStamp);
    }
    surface.classList.add("keys");
  });
  surface.focus({ preventScroll: true });
}
