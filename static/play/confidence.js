import { element } from "../dom.js";
import { Choice } from "../tasks/choice.js";
import { roundMs } from "../tasks/frame.js";
import { say } from "../words.js";
import { showSheet } from "./view.js";

/** Asks with the picture gone, so that the rating is of the answer as it was given. */
export async function rateConfidence(answer, points) {
  const steps = Array.from({ length: points }, (_, step) => ({ name: step / (points - 1), label: String(step + 1) }));
  const scale = new Choice(say("confidence"), steps);
  scale.element.classList.add("points");
  scale.element.setAttribute("aria-describedby", "confidence-ends");
  const ends = [`1: ${say("confidence_low")}`, `${points}: ${say("confidence_high")}`];
  showSheet(
    say("confidence"),
    element("p", { className: "lines" }, say("confidence_answer"), " ", element("strong", {}, element("bdi", {}, answer))),
    scale.element,
    element("p", { className: "ends", id: "confidence-ends" }, ...ends.map((end) => element("span", {}, end))),
  );
  const onset = performance.now();
  const { answer: confidence, time } = await scale.ask();
  return { confidence, confidence_rt_ms: roundMs(time - onset) };
}
