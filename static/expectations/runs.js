/** Starts a fit, a prediction or a fusion, follows it, and shows its results when it ends. */
import { request, say } from "../request.js";

const POLL_MS = 1000;
const NAMES = { fit: "The fit", predict: "The prediction", fuse: "The fusion" };
const NO_WORKER = "No worker is running. Start one with “flaplab worker”, and this carries on.";

const panel = document.getElementById("run");
const bar = panel.querySelector("progress");
const [title, stage, cancel, trouble] = ["title", "stage", "cancel", "trouble"].map((name) => document.getElementById(`run-${name}`));
const form = document.getElementById("order");
let current, timer;

function show(run, workerRunning) {
  current = run;
  panel.hidden = !run;
  const failed = run?.state === "failed";
  for (const button of form?.querySelectorAll("button") ?? []) button.disabled = Boolean(run) && !failed;
  if (!run) return;
  const words = `${NAMES[run.step]} ${failed ? "failed" : run.stage ? "is running" : "is waiting for the worker"}`;
  if (title.textContent !== words) title.textContent = words;
  const count = run.total ? `: ${run.done.toLocaleString("en")} of ${run.total.toLocaleString("en")}` : "";
  stage.textContent = run.stage && !failed ? run.stage + count : "";
  Object.assign(bar, { hidden: failed, max: run.total || 1, value: run.done });
  const problem = run.failure ?? (workerRunning ? "" : NO_WORKER);
  if (trouble.textContent !== problem) say(trouble, problem);
  if (cancel) cancel.textContent = failed ? "Dismiss" : "Cancel";
}

async function follow() {
  try {
    const { runs, worker_running } = await request("GET", panel.dataset.api);
    const finished = runs.filter((run) => run.state === "done").map((run) => run.id);
    if (finished.join() !== panel.dataset.shown) return location.reload();
    show(runs.findLast((run) => run.state !== "done"), worker_running);
  } catch (error) {
    say(trouble, error.message);
  }
  clearTimeout(timer);
  timer = setTimeout(follow, current?.state === "unfinished" ? POLL_MS : 5 * POLL_MS);
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  return field.type === "number" ? field.valueAsNumber : field.value || null;
}

function start() {
  const fields = [...form.querySelectorAll("[name]:not([type=file])")];
  const options = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
  const chosen = [...form.querySelectorAll("[type=file]")].filter((field) => field.files.length);
  if (!chosen.length) return request("POST", form.action, options);
  const body = new FormData();
  body.set("options", JSON.stringify(options));
  for (const field of chosen) body.set(field.name, field.files[0]);
  const address = new URL(form.action);
  address.pathname += "/upload";
  return request("POST", address, body, null);
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const refusal = document.getElementById("refusal");
  try {
    await start();
    say(refusal);
  } catch (error) {
    say(refusal, error.message);
  }
  follow();
});
// A field in a closed fold cannot say what is wrong with it.
form?.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);

cancel?.addEventListener("click", async () => {
  try {
    await request("DELETE", panel.dataset.api.replace("?", `/${current.id}?`));
    follow();
  } catch (error) {
    say(trouble, error.message);
  }
});

follow();
