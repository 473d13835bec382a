/** Every error of this package has a stable `code`. */
export interface CodedError extends Error {
  /** Such as `ENOENT`, `ERR_INVALID_PATTERN` or `ABORT_ERR`. */
  code: string;
}

export function codedError(code: string, message: string, cause?: unknown): CodedError {
  return Object.assign(new Error(message, cause === undefined ? undefined : { cause }), { code });
}

/** A value in a few words, for a message. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return "an array";
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind === "Object" ? "an object" : `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}

export function invalidType(name: string, expected: string, ...got: [value?: unknown]): CodedError {
  const message = `Invalid ${name}: expected ${expected}${got.length > 0 ? `, got ${show(got[0])}` : ""}`;
  return Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
}

export function checkCallback(name: string, value: unknown): void {
  if (value != null && typeof value !== "function") throw invalidType(name, "a function", value);
}
