// What stops calls from outside. Each source has one listener however many calls share it, and none when they are done.

/** Subscribers to one event, with the real listener attached only while there are any. */
class Trigger {
  readonly #subscribers = new Set<() => void>();
  readonly #fire = (): void => [...this.#subscribers].forEach((subscriber) => subscriber());

  constructor(
    private readonly attach: (listener: () => void) => void,
    private readonly detach: (listener: () => void) => void,
  ) {}

  /** Returns the function that unsubscribes. */
  subscribe(subscriber: () => void): () => void {
    if (this.#subscribers.size === 0) this.attach(this.#fire);
    this.#subscribers.add(subscriber);
    return () => {
      if (this.#subscribers.delete(subscriber) && this.#subscribers.size === 0) this.detach(this.#fire);
    };
  }
}

function processTrigger(event: "SIGINT" | "exit"): Trigger {
  return new Trigger(
    (listener) => process.on(event, listener),
    (listener) => process.off(event, listener),
  );
}

/** Removing the last SIGINT listener restores the default action, which a native handler could not do. */
export const ctrlC = processTrigger("SIGINT");

/** `process.exit()` waits for running libuv tasks, so they have to be told to stop. */
export const hostExit = processTrigger("exit");

const signals = new WeakMap<AbortSignal, Trigger>();

export function abortOf(signal: AbortSignal): Trigger {
  let trigger = signals.get(signal);
  if (!trigger) {
    trigger = new Trigger(
      (listener) => signal.addEventListener("abort", listener),
      (listener) => signal.removeEventListener("abort", listener),
    );
    signals.set(signal, trigger);
  }
  return trigger;
}

const MAX_TIMER_MS = 2 ** 31 - 1;

/** Calls `poll` once `ms` have passed, and then again until it returns true: timers can fire early, and wrap round. */
export function afterDelay(ms: number, keepAlive: boolean, poll: () => boolean): () => void {
  const deadline = performance.now() + ms;
  let timer: NodeJS.Timeout;
  const arm = (): void => {
    const left = Math.min(Math.max(Math.ceil(deadline - performance.now()), 1), MAX_TIMER_MS);
    timer = setTimeout(() => poll() || arm(), left);
    if (!keepAlive) timer.unref();
  };
  arm();
  return () => clearTimeout(timer);
}

/** Waits for `promise`, but for no more than `graceMs` past the stop that `onStop` reports; then it resolves to `undefined`. */
export function untilStop<T>(
  promise: PromiseLike<T>,
  onStop: (listener: () => void) => () => void,
  graceMs: number,
): Promise<T | undefined> {
  return new Promise<T | undefined>((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (): void => resolve(undefined);
    // After a busy spell the timer is due before the result that is already waiting, which gets one more turn.
    const unsubscribe = onStop(() => (graceMs ? (timer = setTimeout(setImmediate, graceMs, giveUp)) : giveUp()));
    void Promise.resolve(promise)
      .then(resolve, reject)
      .finally(() => {
        unsubscribe();
        clearTimeout(timer);
      });
  });
}
