// Makes calls take turns, in the order in which they were made.

/** A place in a queue. */
export interface Turn {
  /** Resolves once those before it have ended. It is absent if they already have. */
  readonly ready: Promise<void> | undefined;
  /** Gives the place up: now, or once `work` has settled. Only the first call counts. */
  release(work?: Promise<unknown>): void;
}

export class SerialQueue {
  #last: Promise<void> | undefined;

  /** Resolves once the turns so far have ended. It is absent if they already have. */
  get idle(): Promise<void> | undefined {
    return this.#last;
  }

  reserve(): Turn {
    const ready = this.#last;
    let release!: Turn["release"];
    const released = new Promise<unknown>((resolve) => (release = resolve));
    const last = (this.#last = Promise.allSettled([ready, released]).then(() => {
      if (this.#last === last) this.#last = undefined;
    }));
    return { ready, release };
  }

  /** `work` never begins before this returns. */
  run<T>(work: () => Promise<T>): Promise<T> {
    const { ready, release } = this.reserve();
    const outcome = Promise.resolve(ready).then(work);
    release(outcome);
    return outcome;
  }
}
