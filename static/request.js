/** Calls the staff API. Resolves with the reply's JSON, or throws an error worded for a person. */
export async function request(method, path, body, type = "application/json") {
  const sent = type === "application/json" ? JSON.stringify(body) : body;
  let reply;
  try {
    reply = await fetch(path, { method, body: sent, headers: type ? { "Content-Type": type } : {} });
  } catch {
    throw new Error("The server cannot be reached. Nothing on this page is lost: try again.");
  }
  const content = await reply.json().catch(() => null);
  if (reply.ok) return content;
  const signedOut = "You have been logged out. Log in from another tab, then try again here.";
  const message = reply.status === 401 ? signedOut : content?.detail;
  throw Object.assign(new Error(message ?? `The server replied ${reply.status}.`), { status: reply.status });
}

/** Shows a message in an element that is hidden while it has none. */
export function say(place, message = "") {
  place.textContent = message;
  place.hidden = !message;
}

/** Asks before the page is left while `unsaved()` holds. */
export function guardLeaving(unsaved) {
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
}
