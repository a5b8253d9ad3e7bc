// The secret that tells one person from another, and lets them read or withdraw their answers.
// It belongs to the browser, except at a lab's link, where it belongs to one sitting in one tab.
import { recall, remember } from "./storage.js";

/** The parameter of a lab's link. It also takes the secret's place in a sitting's address. */
export const LAB = "lab";

/** The parameter of a demonstration's link, at which whoever has finished may start afresh. */
export const AGAIN = "again";

export function drawSecret() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function browserSecret() {
  // The history entry keeps the secret across a reload where storage is blocked.
  const secret = recall("secret") ?? history.state?.secret ?? drawSecret();
  remember("secret", secret);
  history.replaceState({ secret }, "");
  return secret;
}

/** Keeps `{token, secret, labLink}` or `{token, againLink}` for this tab. Pass null to end the sitting. */
export function keepSitting(sitting) {
  remember("sitting", sitting, "sessionStorage");
}

/** The `secret` of a participant's page, with its sitting's link. A lab's may be `handedOver`. */
export function readSecret(token) {
  const given = location.hash.slice(1);
  const sitting = recall("sitting", "sessionStorage");
  const own = sitting?.token === token ? sitting : null;
  if (given === LAB) return own ?? { secret: "", handedOver: true };
  return { secret: given || (recall("secret") ?? ""), againLink: own?.againLink };
}
