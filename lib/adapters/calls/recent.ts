// No SDK tells a tool that its call was denied, given up or will never be sent again, so the oldest entries have to go.
const MAX_ENTRIES = 1000;
const MAX_CHARS = 32_000_000;

export class Recent<T> {
  readonly #entries = new Map<string, { value: T; chars: number }>();
  #chars = 0;

  get(key: string): T | undefined {
    return this.#entries.get(key)?.value;
  }

  set(key: string, value: T, chars: number): void {
    this.delete(key);
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size < MAX_ENTRIES && this.#chars + chars <= MAX_CHARS) break;
      this.delete(oldest);
    }
    this.#entries.set(key, { value, chars });
    this.#chars += chars;
  }

  delete(key: string): void {
    this.#chars -= this.#entries.get(key)?.chars ?? 0;
    this.#entries.delete(key);
  }
}
