/** The builder's card of conditions and previews. While it is open, it follows the design. */
import { request, say } from "../request.js";

const PAUSE_MS = 400;

export function followDesign(card, builder, fields) {
  const [problem, contents] = [card.querySelector("p"), card.querySelector("div")];
  let scene = 0;
  let asked;
  let timer;

  async function refresh() {
    if (!card.open) return;
    let question;
    try {
      const design = await fields();
      question = JSON.stringify([design, scene]);
      if (question === asked) return;
      asked = question;
      card.ariaBusy = "true";
      const html = await request("POST", `/builder/cells?scene=${scene}`, design);
      if (question !== asked) return; // a later one is on its way
      const step = document.activeElement.dataset.step;
      contents.innerHTML = html; // from the server's template, which escapes all text
      contents.querySelector(`[data-step="${step}"]`)?.focus();
      say(problem);
    } catch (error) {
      if (question && question !== asked) return;
      asked = undefined;
      contents.replaceChildren();
      say(problem, error.message);
    }
    card.ariaBusy = "false";
  }

  const refreshSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MS);
  };
  for (const type of ["input", "change", "click"]) builder.addEventListener(type, refreshSoon);
  card.addEventListener("toggle", refresh);
  contents.addEventListener("click", ({ target }) => {
    scene += Number(target.dataset.step ?? 0);
    refresh();
  });
}
