/** Correcting a saved box and its label, in the preview. */
import { BoxEditor } from "../box_editor.js";
import { request, say } from "../request.js";

const form = document.getElementById("correction");
const problem = form.querySelector("[role=alert]");

/** Resolves with the stimulus as it was saved at `address`, or with nothing if that is cancelled. */
export function correct(address, photograph, { label, box: [x, y, width, height], size }) {
  const editor = new BoxEditor({ width: size[0], height: size[1], single: true });
  photograph.querySelector("i").replaceWith(editor.element);
  editor.focus(editor.add({ x, y, width, height }));
  form.elements.label.value = label;
  say(problem);
  return new Promise((resolve) => {
    form.onreset = () => resolve();
    form.onsubmit = async (event) => {
      event.preventDefault();
      const [drawn] = editor.boxes;
      if (!drawn) return say(problem, "Draw a box first.");
      const box = [drawn.x, drawn.y, drawn.width, drawn.height];
      const save = form.querySelector(".primary");
      save.disabled = true;
      await request("PATCH", address, { label: form.elements.label.value, box }).then(resolve, (error) => say(problem, error.message));
      save.disabled = false;
    };
  });
}
