const NOTICE_AFTER_MS = 300;

/** Adds up the time during which something is loading, and says so once it takes long. */
export class Waiting {
  #onChange;
  #pending = 0;
  #since;
  #timer;
  #total;
  isLong = false;

  constructor(totalSoFar, onChange) {
    this.#total = totalSoFar;
    this.#onChange = onChange;
  }

  /** In milliseconds. Waits that overlap count once. */
  get total() {
    return this.#total + (this.#pending ? performance.now() - this.#since : 0);
  }

  async for(promise) {
    if (this.#pending++ === 0) {
      this.#since = performance.now();
      this.#timer = setTimeout(() => this.#setLong(true), NOTICE_AFTER_MS);
    }
    try {
      return await promise;
    } finally {
      if (--this.#pending === 0) {
        this.#total += performance.now() - this.#since;
        clearTimeout(this.#timer);
        if (this.isLong) this.#setLong(false);
      }
    }
  }

  #setLong(isLong) {
    this.isLong = isLong;
    this.#onChange();
  }
}
