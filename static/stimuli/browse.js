/** A set's gallery: dropping, restoring, the preview, and deleting it all. */
import { request, say } from "../request.js";
import { correct } from "./correct.js";

const MOST_CLICKS = 32;
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

const byId = (id) => document.getElementById(id);
const items = [...document.querySelectorAll(".gallery li")];
const api = byId("set").dataset.api;
const preview = byId("preview");
const seen = byId("seen").querySelector("img");

let shown;
let clicks = [];

function count(id, change) {
  const place = byId(id);
  place.dataset.count = Number(place.dataset.count) + change;
  place.textContent = Number(place.dataset.count).toLocaleString("en");
}

async function toggle(item) {
  const dropped = !item.classList.contains("dropped");
  try {
    const { changed } = await request("PUT", `${api}/dropped`, { names: [item.dataset.name], dropped });
    item.classList.toggle("dropped", dropped);
    item.querySelector(".toggle").textContent = dropped ? "Restore" : "Drop";
    byId("preview-toggle").textContent = dropped ? "Restore" : "Drop";
    count("dropped", dropped ? changed : -changed);
    count("kept", dropped ? -changed : changed);
    say(byId("problem"));
  } catch (error) {
    preview.close();
    say(byId("problem"), error.message);
    byId("problem").scrollIntoView({ block: "center" });
  }
}

function drawView() {
  const query = new URLSearchParams([["stimulus", shown.dataset.name], ...clicks.map((click) => ["click", click])]);
  seen.src = `${api}/view?${query}`;
}

function show(item) {
  if (!item) return;
  [shown, clicks] = [item, []];
  const whole = item.querySelector(".photograph").cloneNode(true);
  whole.querySelector("img").src = item.querySelector("img").src.replace("?size=small", "?size=large");
  byId("whole").firstChild.replaceWith(whole);
  byId("whole").lastChild.textContent = item.dataset.about;
  byId("seen").hidden = !whole.querySelector("i");
  if (!byId("seen").hidden) drawView();
  byId("preview-title").textContent = item.querySelector(".caption").textContent;
  byId("preview-toggle").textContent = item.querySelector(".toggle").textContent;
  preview.classList.remove("correcting");
  if (!preview.open) preview.showModal();
}

async function correctShown() {
  preview.classList.add("correcting");
  const address = `${api}/stimulus?${new URLSearchParams({ stimulus: shown.dataset.name })}`;
  const saved = await correct(address, byId("whole").firstChild, JSON.parse(shown.dataset.target));
  if (!saved) return show(shown);
  if (saved.name === shown.dataset.name) location.reload();
  else location.search = new URLSearchParams({ search: saved.file_name.slice(-200) }); // the copy beside the old one
}

async function deleteSet() {
  if (!confirm("Delete this set for good, with the photographs that no other set has?")) return;
  byId("delete").disabled = true;
  try {
    await request("DELETE", api);
    location.assign("/stimuli");
  } catch (error) {
    say(byId("problem"), error.message);
    byId("delete").disabled = false;
  }
}

const step = (by) => show(items[items.indexOf(shown) + by]);

for (const item of items) {
  item.querySelector(".look").onclick = () => show(item);
  item.querySelector(".toggle").onclick = () => toggle(item);
}
for (const button of preview.querySelectorAll("[data-step]")) button.onclick = () => step(Number(button.dataset.step));
for (const select of document.querySelectorAll("#filter select")) select.onchange = () => select.form.submit();
byId("preview-toggle").onclick = () => toggle(shown);
byId("correct").onclick = correctShown;
byId("delete")?.addEventListener("click", deleteSet);
preview.addEventListener("keydown", ({ key }) => {
  if (key in STEPS && !preview.classList.contains("correcting")) step(STEPS[key]);
});
seen.onclick = ({ offsetX, offsetY }) => {
  const along = (offset, onScreen, inFrame) => Math.max(0, Math.min(inFrame - 1, Math.floor((offset / onScreen) * inFrame)));
  const click = [along(offsetX, seen.width, seen.dataset.width), along(offsetY, seen.height, seen.dataset.height)];
  clicks = [...clicks, click.join()].slice(-MOST_CLICKS);
  drawView();
};
