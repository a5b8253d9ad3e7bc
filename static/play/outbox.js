import { Refusal, request } from "./network.js";
import { recall, remember } from "./storage.js";

/** Sends saves one at a time, in order. Those not yet acknowledged outlive a reload. */
export class Outbox {
  #key;
  #unsent = 0;
  #last = Promise.resolve();

  constructor(token) {
    this.#key = `outbox:${token}`;
    for (const save of this.#kept) {
      this.#send(save).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
      });
    }
  }

  /** The options are those of `request`. */
  put(path, body, options) {
    remember(this.#key, [...this.#kept, { path, body }]);
    return this.#send({ path, body }, options);
  }

  /** Resolves when everything put so far has been answered. */
  drained() {
    return this.#last;
  }

  get busy() {
    return this.#unsent > 0;
  }

  // Other tabs keep their saves in the same list, so it is read afresh for each change.
  get #kept() {
    return recall(this.#key) ?? [];
  }

  #send(save, options) {
    this.#unsent++;
    const sent = this.#last
      .then(() => request("PUT", save.path, save.body, {}, options))
      .finally(() => {
        this.#unsent--;
        const others = this.#kept.filter((kept) => JSON.stringify(kept) !== JSON.stringify(save));
        remember(this.#key, others.length ? others : null);
      });
    this.#last = sent.catch(() => {});
    return sent;
  }
}
