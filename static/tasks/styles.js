import { element, next } from "../dom.js";
import { say } from "../words.js";

/** Adds a stylesheet of this folder. Await it, so that nothing moves once a trial is under way. */
export function useStyles(name) {
  const link = element("link", { rel: "stylesheet", href: new URL(name, import.meta.url).href });
  document.head.append(link);
  const failed = next(link, "error").then(() => Promise.reject(new Error(say("not_loaded"))));
  return Promise.race([next(link, "load"), failed]);
}
