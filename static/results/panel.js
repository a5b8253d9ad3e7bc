import { element } from "../dom.js";
import { say } from "../words.js";

const PERSON = "#d55e00";
const MODEL = "#0072b2";
let masks = 0;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** An attention map as a picture: dark where it is low, and yellow where it peaks. */
function glow(rows) {
  const canvas = element("canvas", { width: rows[0].length, height: rows.length });
  const pixels = rows.flat().flatMap((v) => [Math.min(255, 2 * v), v * 0.9, v > 128 ? 40 : 70, 130 + v / 4]);
  const data = new ImageData(new Uint8ClampedArray(pixels), canvas.width);
  canvas.getContext("2d").putImageData(data, 0, 0);
  return canvas.toDataURL();
}

function outline({ x, y, width, height }, colour) {
  const box = { x, y, width, height, fill: "none", "vector-effect": "non-scaling-stroke" };
  return [
    shape("rect", { ...box, stroke: "#000", "stroke-width": 4 }),
    shape("rect", { ...box, stroke: colour, "stroke-width": 2 }),
  ];
}

function numbered([x, y], number, colour, unit) {
  return [
    shape("circle", { cx: x, cy: y, r: 11 * unit, fill: colour, stroke: "#fff", "stroke-width": 1.5 * unit }),
    shape("text", { x, y, "font-size": 13 * unit }, String(number)),
  ];
}

/**
 * A trial's picture. With a `run` it is what that observer saw after `step` clicks, and without
 * one the whole photograph. `pictures` has the addresses of `blurred`, `flapped` and `lifted`.
 */
export function scene(trial, pictures, { run = null, step = Infinity, attention = false } = {}) {
  const [width, height] = trial.size;
  const unit = Math.max(width, height) / 400;
  const layer = (href, more) => shape("image", { ...(href && { href }), width, height, preserveAspectRatio: "none", ...more });
  const parts = [];
  const clicks = run?.clicks.slice(0, step) ?? [];
  if (!run) {
    parts.push(layer(pictures.lifted));
  } else if (trial.radius && !run.sharp) {
    const id = `revealed-${masks++}`;
    const circles = clicks.slice(trial.one_circle ? -1 : 0).map(([cx, cy]) => shape("circle", { cx, cy, r: trial.radius }));
    parts.push(shape("clipPath", { id }, ...circles), layer(pictures.blurred));
    parts.push(layer(pictures.flapped, { "clip-path": `url(#${id})` }));
  } else {
    parts.push(layer(pictures.flapped));
  }
  const map = attention && run?.attention[Math.max(0, clicks.length - 1)];
  if (map) parts.push(layer(glow(map), { class: "attention" }));
  if (trial.flap) {
    const [x, y, right, bottom] = trial.flap;
    parts.push(...outline({ x, y, width: right - x, height: bottom - y }, run ? "#fff" : "#ffd500"));
  }
  trial.ratings.forEach(({ box }, index) => {
    if (!box) return;
    const [x, y] = [box.x * width, box.y * height];
    parts.push(...outline({ x, y, width: box.width * width, height: box.height * height }, "#ffd500"));
    parts.push(...numbered([x + 14 * unit, y + 14 * unit], index + 1, PERSON, unit));
  });
  const colour = run?.model && !run.replay ? MODEL : PERSON;
  parts.push(...clicks.flatMap((click, index) => numbered(click, index + 1, colour, unit)));
  const seen = trial.radius ? say("results_after_clicks", { count: clicks.length }) : say("results_as_shown");
  const label = run ? seen : say("results_whole_picture");
  return shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...parts);
}

/** What an observer said after `step` clicks. A participant speaks only after the last. */
export function said(run, step = Infinity) {
  const guess = run.guesses[run.guesses.length - 1 - Math.max(0, run.clicks.length - step)];
  if (!guess) return element("p", { className: "said muted" }, run.waiting ? say("results_not_played") : "");
  if (guess.outcome && !guess.text) return element("p", { className: "said muted" }, say("results_no_answer"));
  const mark = element("b", { role: "img", "aria-label": say(guess.correct ? "results_right" : "results_wrong") }, guess.correct ? "✓" : "✗");
  const text = element("bdi", {}, guess.text || say("results_no_answer"));
  return element("p", { className: `said ${guess.correct ? "right" : "wrong"}` }, mark, " ", text);
}

/** Why a model's answer is no fair match for a person's, if so. */
export function caveat(run) {
  const why =
    (run.trained_on && say("results_trained_on")) ||
    (run.cannot_name && say("results_cannot_name")) ||
    (run.hidden_only && say("results_hidden_only"));
  return why ? element("p", { className: "caveat" }, why) : null;
}

export function panel(title, ...children) {
  return element("figure", { className: "panel" }, element("figcaption", { title }, title), ...children);
}

/** The photograph with nothing hidden, and what was in it or rated for it. */
export function liftedPanel(trial, pictures) {
  const lines = trial.ratings.map(
    (rating, index) => `${index + 1}. ${say("results_likelihood", { ...rating, likelihood: rating.likelihood.toFixed(2) })}`,
  );
  const text = element("p", { className: "said lines" }, trial.category ?? lines.join("\n"));
  return panel(trial.hidden ? say("results_lifted") : say("results_picture"), scene(trial, pictures), text);
}

export function credit(trial) {
  return trial.credit && element("p", { className: "credit" }, say("results_credit", { credit: trial.credit }));
}
