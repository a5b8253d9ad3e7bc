/** Goes through photographs one by one, for boxes to be drawn on each and labelled. */
import { BoxEditor } from "../box_editor.js";
import { element } from "../dom.js";
import { guardLeaving, request, say } from "../request.js";
import { listenForFiles, sendFile } from "./files.js";

const byId = (id) => document.getElementById(id);
const [form, picture, problem] = ["drawing", "picture", "problem"].map(byId);
const zone = document.querySelector(".drop");
const wholeScenes = "scenes" in form.dataset;

const rows = new Map(); // each box's line in the list of labels
let queue = [];
let position = 0;
let added = 0;
let key;
let editor;

/** The server turns the picture upright, so that the boxes lie on the very pixels it will hide. */
async function load(entry) {
  key ??= (await request("POST", "/api/uploads")).key;
  await sendFile(key, entry);
  const reply = await fetch(`/api/uploads/${key}/picture?${new URLSearchParams({ path: entry.path })}`);
  if (!reply.ok) throw new Error(`This file cannot be used: ${(await reply.json()).detail}.`);
  const [width, height] = reply.headers.get("X-Size").split(",").map(Number);
  const image = element("img", { alt: "", src: URL.createObjectURL(await reply.blob()) });
  await image.decode();
  URL.revokeObjectURL(image.src);
  return { image, width, height };
}

async function show() {
  const entry = queue[position];
  [form.hidden, zone.hidden] = [!entry, Boolean(entry)];
  for (const row of rows.values()) row.remove();
  rows.clear();
  picture.replaceChildren();
  editor = null;
  if (!entry) return;
  byId("position").textContent = `Photograph ${position + 1} of ${queue.length}`;
  byId("file-name").textContent = entry.path;
  const { image, width, height } = await load(entry);
  editor = new BoxEditor({ width, height, onChange });
  picture.style.setProperty("--ratio", width / height);
  picture.replaceChildren(image, ...(wholeScenes ? [] : [editor.element]));
  editor.focus();
}

function onChange(box, what) {
  if (what === "added") addRow(box);
  if (what === "removed") removeRow(box);
}

function addRow(box) {
  const label = element("input", { required: true, maxLength: 100, placeholder: "What is it?", "aria-label": "Label" });
  label.setAttribute("list", "categories");
  label.oninput = () => editor.update(box, { label: label.value });
  label.onfocus = () => editor.select(box);
  // Enter goes back to the box: saving would go on to the next photograph.
  label.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    editor.focus(box);
  };
  const remove = element("button", { type: "button", className: "quiet" }, "Remove");
  remove.onclick = () => {
    editor.remove(box);
    removeRow(box);
  };
  rows.set(box, element("div", { className: "row" }, label, remove));
  byId("labels").append(rows.get(box));
  label.focus({ preventScroll: true });
}

function removeRow(box) {
  rows.get(box).remove();
  rows.delete(box);
}

async function save() {
  if (!editor) return show(); // it could not be loaded, so try again
  if (!wholeScenes && !editor.boxes.length) throw new Error("Draw a box first, or skip this photograph.");
  const drawn = { upload: key, path: queue[position].path, boxes: editor.boxes, credit: form.elements.credit.value || null };
  const stimuli = await request("POST", `${form.dataset.api}/photographs`, drawn);
  const known = [...byId("categories").options].map((option) => option.value);
  const categories = new Set([...known, ...stimuli.map((stimulus) => stimulus.category ?? "")]);
  byId("categories").replaceChildren(...[...categories].map((value) => element("option", { value })));
  added += stimuli.length;
  say(byId("added"), `Added ${added} ${added === 1 ? "stimulus" : "stimuli"} so far.`);
  await goOn();
}

function goOn() {
  position += 1;
  return show();
}

async function attempt(step) {
  const buttons = [byId("save"), byId("skip")];
  say(problem);
  for (const button of buttons) button.disabled = true;
  await step().catch((error) => say(problem, error.message));
  for (const button of buttons) button.disabled = false;
}

listenForFiles(zone, (found) => {
  [queue, position] = [found, 0];
  attempt(show);
});
form.onsubmit = (event) => {
  event.preventDefault();
  attempt(save);
};
byId("skip").onclick = () => (!rows.size || confirm("Skip this photograph, and lose its boxes?")) && attempt(goOn);
byId("add-box")?.addEventListener("click", () => editor && addRow(editor.add()));
guardLeaving(() => rows.size > 0);
