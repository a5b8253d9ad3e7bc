import { element, next, nextFrame } from "../../dom.js";
import { ignoreRepeats } from "../carry_over.js";
import { show, showSheet } from "../view.js";
import { say } from "../../words.js";
import { pressed } from "./fields.js";

const CARD_PX = { min: 150, max: 900, value: 380 };
const DOT_MM_PER_SECOND = 22;
const DOT_START_MM = 15;
const DOT_MM = 7;

// Lengths are held in device pixels, which zooming between two steps does not change.

/** Resolves with the card's long side. */
async function measureCard([long, short], skip, { notes, keep }) {
  const slider = element("input", { type: "range", ...CARD_PX, "aria-label": say("card_size") });
  slider.value = notes.slider ?? CARD_PX.value;
  const card = element("div", { className: "bank-card" });
  const resize = (by) => {
    slider.valueAsNumber += by;
    card.style.setProperty("--long", `${slider.value}px`);
    card.style.setProperty("--short", `${(slider.value * short) / long}px`);
    keep({ slider: slider.valueAsNumber });
  };
  slider.oninput = () => resize(0);
  resize(0);
  const nudge = (by, sign, label) => element("button", { onclick: () => resize(by), "aria-label": label }, sign);
  const done = element("button", { className: "primary" }, say("card_matches"));
  showSheet(
    say("card_heading"),
    element("p", {}, say("card_advice")),
    element("div", { className: "sizer" }, nudge(-1, "−", say("card_smaller")), slider, nudge(1, "+", say("card_larger"))),
    element("p", { className: "row" }, done, skip),
    element("div", { className: "card-room" }, card),
  );
  await pressed(done);
  return slider.valueAsNumber * devicePixelRatio;
}

/** Moves the dot leftwards from the square. Resolves with how far it got, or null at the edge. */
async function sweep(dot, button, pixelsPerMm) {
  let stopped = false;
  button.onclick = () => (stopped = true);
  const start = await nextFrame();
  let offset = DOT_START_MM * pixelsPerMm;
  dot.hidden = false;
  while (!stopped && offset !== null) {
    dot.style.translate = `${-offset}px`;
    const now = await nextFrame();
    if (stopped) break;
    offset = (DOT_START_MM + (DOT_MM_PER_SECOND * (now - start)) / 1000) * pixelsPerMm;
    if (offset > dot.offsetLeft || !dot.isConnected) offset = null;
  }
  dot.hidden = true;
  return offset;
}

/** Resolves with the distances from the square at which the dot vanished. */
async function findBlindSpot(passes, pixelsPerMm, skip, { notes, keep }, card) {
  const offsets = notes.offsets ?? [];
  const dot = element("span", { className: "dot", hidden: true });
  const track = element("div", { className: "track" }, dot, element("span", { className: "square" }));
  track.style.setProperty("--size", `${DOT_MM * pixelsPerMm}px`);
  const button = element("button", { className: "primary" });
  const status = element("p", { role: "status" });
  const steps = [
    say("blind_spot_sit"),
    say("blind_spot_cover"),
    say("blind_spot_press"),
  ];
  const list = element("ol", {}, ...steps.map((step) => element("li", {}, step)));
  const controls = element("p", { className: "row" }, button, skip);
  show(element("section", { className: "sheet broad" }, element("h1", {}, say("blind_spot_heading")), list, track, status, controls));
  button.focus({ preventScroll: true });
  let missed = false;
  while (offsets.length < passes) {
    keep({ card, offsets });
    const round = say("blind_spot_round", { number: offsets.length + 1, total: passes });
    status.textContent = missed ? `${say("blind_spot_missed")} ${round}` : round;
    button.textContent = say("blind_spot_move");
    ignoreRepeats();
    await next(button, "click");
    button.focus({ preventScroll: true }); // in Safari a click takes the focus, and the space bar, away
    button.textContent = say("blind_spot_vanished");
    ignoreRepeats();
    const offset = await sweep(dot, button, pixelsPerMm);
    missed = offset === null;
    if (!missed) offsets.push(offset * devicePixelRatio);
  }
  button.disabled = true;
  return offsets;
}

async function measure({ card_mm: cardMm, passes }, skip, context) {
  if (context.attempt > 0 && !Object.keys(context.notes).length) {
    const again = element("button", { className: "primary" }, say("try_again"));
    const text = say("measure_unlikely");
    showSheet(say("measure_again"), element("p", {}, text), element("p", { className: "row" }, again, skip));
    await pressed(again);
  }
  const card = context.notes.card ?? (await measureCard(cardMm, skip, context));
  const offsets = await findBlindSpot(passes, card / devicePixelRatio / cardMm[0], skip, context, card);
  const inCssPixels = (length) => Math.round((length / devicePixelRatio) * 10) / 10;
  return {
    card_px: inCssPixels(card),
    blind_spot_px: offsets.map(inCssPixels),
    screen_width: screen.width,
    screen_height: screen.height,
    pixel_ratio: devicePixelRatio,
  };
}

export async function run(content, context) {
  const skip = element("button", {}, say("measure_skip"));
  return { measures: await Promise.race([measure(content, skip, context), pressed(skip).then(() => null)]) };
}
