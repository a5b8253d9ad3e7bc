// Keeps input that was meant for one screen from acting on the next: the second half of a double
// click, tap or Enter, an impatient repeat, and a key that is still held. Other input counts at once.
import { element } from "../dom.js";

const GUARD_MS = 500; // the usual limit of a double click
const MOUSE_REACH_PX = 12;
const FINGER_REACH_PX = 40;

let lastPress = null; // of a key or a pointer
let barredKey = null;
let keyIsFromEarlier = false;
let timer;

// It takes presses in place of what lies under it, and leaves the focus where it is.
const shield = element("div", { className: "shield", onmousedown: (event) => event.preventDefault() });

function notePress(event) {
  lastPress = event;
  barredKey = null;
}

addEventListener("pointerdown", notePress, true);
// Text can be dictated or pasted without a key, and the Enter after it is meant.
addEventListener("input", () => (barredKey = null), true);
addEventListener(
  "keydown",
  (event) => {
    if (event.repeat ? keyIsFromEarlier : event.key === barredKey) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      notePress(event);
      keyIsFromEarlier = false;
    }
  },
  true,
);

function placeShield({ key, clientX, clientY, pointerType }) {
  if (!key) {
    const reach = pointerType === "mouse" ? MOUSE_REACH_PX : FINGER_REACH_PX;
    shield.style.clipPath = `circle(${reach}px at ${clientX}px ${clientY}px)`;
  } else if (matchMedia("(pointer: coarse)").matches) {
    // A phone's keyboard closes, and a second tap on its key falls on the page.
    shield.style.clipPath = "none";
  } else {
    return;
  }
  document.body.append(shield);
}

/** Ignores repeats of the last press for a moment. Call it when that press gets a new meaning. */
export function ignoreRepeats() {
  if (!lastPress) return;
  keyIsFromEarlier = true;
  barredKey = lastPress.key ?? null;
  placeShield(lastPress);
  clearTimeout(timer);
  timer = setTimeout(() => {
    barredKey = null;
    shield.remove();
  }, GUARD_MS);
}

/** Await it before leaving the page on a press, which the next page would know nothing of. */
export function outwaitRepeats() {
  return new Promise((resolve) => setTimeout(resolve, GUARD_MS));
}
