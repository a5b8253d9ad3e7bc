// Sends the Recruiting tab's forms to the JSON API, and shows what came of it.
import "../copying.js";
import { element, next } from "../dom.js";
import { typedNumber } from "../numbers.js";
import { request } from "../request.js";

const REFRESH_MS = 3000;

const tab = document.getElementById("recruiting");
const dialog = document.getElementById("confirmation");
let busy = false;

const call = (method, path, body) => request(method, tab.dataset.api + path, body);

function fieldsOf(form) {
  const fields = JSON.parse(form.dataset.body ?? "{}");
  for (const { name, type, inputMode, value, disabled } of form.elements) {
    if (name && !disabled) fields[name] = type === "number" || inputMode === "decimal" ? typedNumber(value) : value;
  }
  return fields;
}

async function refreshPayments() {
  const reply = await fetch(location.href).catch(() => null);
  if (!reply?.ok) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  const [shown, payments] = [document, fresh].map((each) => each.getElementById("payments"));
  if (payments && !payments.isEqualNode(shown)) shown.replaceWith(payments);
}

async function confirmTotal({ summary, total_cents: cents, in_review: waiting }) {
  document.getElementById("in-review").hidden = !waiting;
  document.querySelector("#in-review strong").textContent = waiting.toLocaleString("en");
  document.getElementById("summary").textContent = summary;
  document.getElementById("total").textContent = (cents / 100).toFixed(2);
  dialog.returnValue = "";
  dialog.showModal();
  await next(dialog, "close");
  return dialog.returnValue === "confirmed";
}

async function purchase(form) {
  const asked = { purchase: form.dataset.purchase, ...fieldsOf(form) };
  const quote = await call("POST", "/quotes", asked);
  if (!(await confirmTotal(quote))) return;
  try {
    await call("POST", "/orders", { ...asked, total_cents: quote.total_cents });
  } catch (error) {
    await refreshPayments(); // part of it may have gone through
    throw error;
  }
  location.reload();
}

async function send(form) {
  if (form.dataset.question && !confirm(form.dataset.question)) return;
  const [method, path] = form.dataset.send.split(" ");
  const reply = await call(method, path, fieldsOf(form));
  if (path !== "/reconciliations") return location.reload();
  say(form, `Prolific shows a bonus of this amount for ${reply.shown} of ${reply.checked}.`, "");
}

function say(form, text, tone) {
  const notice = element("p", { id: "outcome", className: `notice lines ${tone}`, role: "alert" }, text);
  if (!form.isConnected) document.getElementById("payments").before(notice);
  else if (form.matches(".card")) form.append(notice);
  else form.after(notice);
  notice.scrollIntoView({ block: "nearest" });
}

tab.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (busy) return;
  const { target: form, submitter: button } = event;
  document.getElementById("outcome")?.remove();
  busy = button.disabled = true;
  try {
    await (form.dataset.purchase ? purchase(form) : send(form));
  } catch (error) {
    say(form, error.message, "bad");
  } finally {
    busy = button.disabled = false;
  }
});

async function offerProjects(menu) {
  try {
    const projects = await call("GET", "/prolific/projects");
    for (const { id, title, workspace } of projects) menu.add(new Option(`${workspace}: ${title}`, id));
    if (projects.length === 1) menu.value = projects[0].id;
    menu.disabled = !projects.length;
  } catch (error) {
    say(menu.form, error.message, "bad");
  }
}

const projectMenu = document.getElementById("projects");
if (projectMenu) offerProjects(projectMenu);

// A large study's list is slow to make, so it is asked for less often: participants come first.
async function keepFresh() {
  const started = performance.now();
  const isInUse = busy || document.getElementById("outcome");
  if (!isInUse && !document.hidden && tab.querySelector("[data-under-way]")) await refreshPayments();
  setTimeout(keepFresh, Math.max(REFRESH_MS, 20 * (performance.now() - started)));
}

setTimeout(keepFresh, REFRESH_MS);
