import { request, say } from "../request.js";

const form = document.getElementById("upload");

function tell(kind, message) {
  const outcome = document.getElementById("outcome");
  outcome.className = `notice lines ${kind}`;
  say(outcome, message);
  outcome.scrollIntoView({ block: "nearest" });
}

/** The form stays as it is, for the next report. */
async function refreshTable() {
  const fresh = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  document.getElementById("tracked").replaceWith(fresh.getElementById("tracked"));
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const encoded = new Response(new FormData(form, event.submitter));
  const type = encoded.headers.get("Content-Type");
  const buttons = form.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  tell("", "Reading the report…");
  try {
    const outcome = await request("POST", form.action, await encoded.blob(), type);
    if (outcome.stored) await refreshTable();
    tell(outcome.stored ? "good" : "", outcome.lines.join("\n"));
  } catch (error) {
    tell("bad", error.message);
  }
  for (const button of buttons) button.disabled = false;
});
