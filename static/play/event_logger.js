import { Outbox } from "./outbox.js";

function isSameScreen([width, height, ratio]) {
  const sides = (...both) => both.sort((a, b) => a - b);
  const [now, then] = [sides(screen.width, screen.height), sides(width, height)];
  const agree = (scale) => now.every((side, index) => Math.abs((side * scale) / then[index] - 1) < 0.01);
  // Zooming changes the screen's reported size in some browsers, and not in others.
  return agree(1) || agree(devicePixelRatio / ratio);
}

/** Logs what happens around trials. It has an outbox of its own, so no click waits for it. */
export class EventLogger {
  #api;
  #outbox;
  #position = null;
  #left = null;

  constructor({ api, token }) {
    this.#api = api;
    this.#outbox = new Outbox(`${token}:events`);
    addEventListener("blur", () => this.#leave());
    addEventListener("focus", () => this.#comeBack());
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#leave() : this.#comeBack()));
    for (const type of ["paste", "drop"]) addEventListener(type, () => this.#log(this.#position, { kind: "paste" }));
  }

  /** Ties what happens while `play` runs to the trial at `position`. */
  async during(position, calibratedScreen, play) {
    this.#position = position;
    if (calibratedScreen && !isSameScreen(calibratedScreen)) {
      this.#log(position, { kind: "other_screen" }, "screen");
    }
    try {
      await play();
    } finally {
      this.#position = null;
    }
  }

  #leave() {
    this.#left ??= { position: this.#position, time: performance.now() };
  }

  // Logged on the return, so that a reload does not count.
  #comeBack() {
    if (!this.#left) return;
    const { position, time } = this.#left;
    this.#left = null;
    this.#log(position, { kind: "focus_loss", away_ms: Math.round(performance.now() - time) });
  }

  #log(position, event, key = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)) {
    if (position === null) return;
    // A refusal means that the log is full or closed, which need not trouble the participant.
    this.#outbox.put(`${this.#api}/trials/${position}/events/${key}`, event).catch(() => {});
  }
}
