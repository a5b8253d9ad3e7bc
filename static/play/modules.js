import { request } from "./network.js";

const MOST_RELOADS = 3;

/** Imports a module of the page. A browser remembers a failed import, so trying again takes a reload. */
export async function loadModule(path) {
  const address = new URL(path, import.meta.url).href;
  const { reloads = {} } = history.state ?? {};
  const count = (times) => history.replaceState({ reloads: { ...reloads, [path]: times } }, "");
  try {
    const loaded = await import(address);
    if (reloads[path]) count(0);
    return loaded;
  } catch (error) {
    if (reloads[path] >= MOST_RELOADS) throw error;
    await request("GET", address); // waits for the connection
    count((reloads[path] ?? 0) + 1);
    location.reload();
    return new Promise(() => {});
  }
}
