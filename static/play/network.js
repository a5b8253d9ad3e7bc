import { ifEnglish, say } from "../words.js";

const USUAL_SILENCE_MS = 15_000;
const LONGEST_SILENCE_MS = 120_000;
const LONGEST_PAUSE_MS = 3000;

/** The server understood, and said no. Trying again would not help. */
export class Refusal extends Error {}

let failing = 0;

function countFailing(change) {
  failing += change;
  document.getElementById("connection").hidden = failing === 0;
}

/**
 * Tries until the server answers, and resolves with the reply's headers and whole body.
 * `once` says that the server gives this reply only once, so that it is worth a long wait.
 */
export async function request(method, path, body, headers = {}, { once = false } = {}) {
  let attempt = 0;
  try {
    for (; ; attempt++) {
      const silenceMs = once ? LONGEST_SILENCE_MS : Math.min(LONGEST_SILENCE_MS, USUAL_SILENCE_MS * (attempt + 1));
      const reply = await requestOnce(method, path, body, headers, silenceMs);
      if (reply) return reply;
      if (attempt === 1) countFailing(1);
      const pause = Math.min(LONGEST_PAUSE_MS, 200 * 2 ** attempt) * (0.5 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  } finally {
    if (attempt > 1) countFailing(-1);
  }
}

/** Resolves with null if the server fails or falls silent. A reply that keeps coming may take any time. */
export async function requestOnce(method, path, body, headers, silenceMs = USUAL_SILENCE_MS) {
  const silence = new AbortController();
  let reply, blob, timer;
  const keepWaiting = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), silenceMs);
  };
  try {
    keepWaiting();
    reply = await fetch(path, {
      method,
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body),
      credentials: "omit",
      signal: silence.signal,
    });
    blob = await readBody(reply, keepWaiting);
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
  const json = async () => JSON.parse(await blob.text());
  if (reply.ok) return { headers: reply.headers, blob, json };
  if (reply.status >= 500 || reply.status === 408 || reply.status === 429) return null;
  const problem = await json().catch(() => ({}));
  throw new Refusal(reasonFor(problem, reply.status));
}

function reasonFor({ detail, phrase }, status) {
  return phrase ? say(phrase.key, phrase.values) : (ifEnglish(detail) ?? say("refused", { status }));
}

async function readBody(reply, onProgress) {
  const reader = reply.body?.getReader();
  const chunks = [];
  while (reader) {
    onProgress();
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
  }
  return new Blob(chunks, { type: reply.headers.get("Content-Type") ?? "" });
}

export async function getJson(path) {
  return (await request("GET", path)).json();
}

/** Decodes a picture to exactly the values that the server encoded. */
export function decode(blob) {
  return createImageBitmap(blob, { colorSpaceConversion: "none" });
}
