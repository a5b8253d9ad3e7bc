/** The form that uploads files and has them imported. */
import { guardLeaving, request, say } from "../request.js";
import { listenForFiles, sendFile } from "./files.js";

const AT_ONCE = 4;
const POLL_MS = 400;
const MOST_FAILED_POLLS = 50;
const ANNOTATIONS = /\.(json|xlsx?|[ct]sv(\.gz)?)$/i;

const byId = (id) => document.getElementById(id);
const form = byId("new-set");
const fields = form.elements;
const fieldset = form.querySelector("fieldset");
const setPath = (name) => `/stimuli/${encodeURIComponent(name)}`;

const chosen = new Map();
let upload = null; // what has been sent is not sent again after a failure
let sending = false;

function showKind() {
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.includes(fields.kind.value);
  byId("go").textContent = fields.kind.value === "draw" ? "Create, and choose photographs" : "Import";
}

function offerAnnotations(paths) {
  fields.annotations.replaceChildren(new Option("Choose…", ""), ...paths.map((path) => new Option(path, path)));
  byId("which").hidden = paths.length < 2;
}

function showChosen() {
  const bytes = [...chosen.values()].reduce((sum, { file }) => sum + file.size, 0);
  const count = `${chosen.size.toLocaleString("en")} ${chosen.size === 1 ? "file" : "files"}`;
  byId("chosen").textContent = chosen.size ? `${count}, ${(bytes / 1e6).toFixed(1)} MB` : "";
  byId("forget").hidden = !chosen.size;
  offerAnnotations([...chosen.keys()].filter((path) => ANNOTATIONS.test(path)));
}

function showProgress(stage, done, total) {
  byId("working").hidden = false;
  byId("stage").textContent = total ? `${stage}: ${Math.floor((100 * done) / total)}%` : stage;
  const bar = form.querySelector("progress");
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

async function sendAll() {
  upload ??= { key: (await request("POST", "/api/uploads")).key, sent: new Set() };
  const waiting = [...chosen.values()].filter((entry) => !upload.sent.has(entry));
  const total = waiting.reduce((sum, { file }) => sum + file.size, 0);
  let done = 0;
  const carry = async () => {
    for (let entry; (entry = waiting.pop()); ) {
      let counted = 0;
      const count = (bytes) => {
        [done, counted] = [done + bytes - counted, bytes];
        showProgress("Uploading", done, total);
      };
      await sendFile(upload.key, entry, count).catch((error) => {
        waiting.length = 0;
        throw error;
      });
      upload.sent.add(entry);
    }
  };
  const outcomes = await Promise.allSettled(Array.from({ length: AT_ONCE }, carry));
  for (const { reason } of outcomes) if (reason) throw reason;
}

function options(name) {
  const number = (field) => (fields[field].value ? Number(fields[field].value) : undefined);
  return {
    name,
    kind: fields.kind.value,
    annotations: fields.annotations.value || undefined,
    drawn_on: fields.drawn_on.value || undefined,
    encoding: fields.encoding.value || undefined,
    without: fields.without.value.split(/[,;]/).map((word) => word.trim()).filter(Boolean),
    ...Object.fromEntries(["per_category", "count", "seed"].map((field) => [field, number(field)])),
  };
}

async function importUpload(name) {
  let state = await request("POST", `/api/uploads/${upload.key}/import`, options(name));
  for (let failed = 0; state.state === "importing"; ) {
    showProgress(state.stage, state.done, state.total);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      [state, failed] = [await request("GET", `/api/uploads/${upload.key}`), 0];
    } catch (error) {
      if (++failed > MOST_FAILED_POLLS) throw error;
    }
  }
  if (state.annotation_files.length) offerAnnotations(state.annotation_files);
  if (state.state === "failed") throw new Error(state.report.join("\n"));
  return state.report.join("\n");
}

async function makeSet(name) {
  if (fields.kind.value === "draw") {
    await request("POST", "/api/stimuli", { name });
    return location.assign(`${setPath(name)}/draw`);
  }
  if (!chosen.size) throw new Error("Add the pictures first.");
  if (!byId("which").hidden && !fields.annotations.value) throw new Error("Choose which file holds the boxes.");
  if ([...document.querySelectorAll("[data-set]")].some((link) => link.dataset.set === name)) {
    throw new Error("There is already a set of that name. Choose another.");
  }
  sending = true;
  await sendAll().finally(() => (sending = false));
  const finished = byId("finished");
  finished.querySelector("p").textContent = await importUpload(name);
  finished.querySelector("a").href = setPath(name);
  [fieldset.hidden, finished.hidden] = [true, false];
}

form.onsubmit = async (event) => {
  event.preventDefault();
  say(byId("problem"));
  fieldset.disabled = true;
  await makeSet(fields.name.value.trim()).catch((error) => say(byId("problem"), error.message));
  [fieldset.disabled, byId("working").hidden] = [false, true];
};

listenForFiles(form.querySelector(".drop"), (found) => {
  for (const entry of found) chosen.set(entry.path, entry);
  fields.name.value ||= found[0]?.path.match(/^([^/]+)\/|^(.+)\.zip$/i)?.slice(1).find(Boolean).slice(0, 64) ?? "";
  showChosen();
});
byId("forget").onclick = () => {
  chosen.clear();
  upload = null;
  showChosen();
};
form.querySelector(".kinds").onchange = showKind;
guardLeaving(() => sending);
showKind();
