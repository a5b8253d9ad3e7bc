// Storage is a convenience: with cookies blocked, every use of it throws, and the study goes on.

export function recall(key, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`flaplab:${key}`));
  } catch {
    return null;
  }
}

/** Pass null to forget. */
export function remember(key, value, storage = "localStorage") {
  try {
    if (value === null) window[storage].removeItem(`flaplab:${key}`);
    else window[storage].setItem(`flaplab:${key}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}
