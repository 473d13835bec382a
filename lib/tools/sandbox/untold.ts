import type { Refusal } from "../../index.js";

/** The refusals of one job or terminal that no result has had. */
export class UntoldRefusals {
  readonly #told = new Set<string>();

  take(all: readonly Refusal[]): Refusal[] {
    return all.filter(({ kind, target, keptAt }) => {
      const key = JSON.stringify([kind, target, keptAt]);
      return !this.#told.has(key) && this.#told.add(key);
    });
  }
}
