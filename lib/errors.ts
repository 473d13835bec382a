/** Every error of this package has a stable `code`. */
export interface CodedError extends Error {
  /** Such as `ENOENT`, `ERR_INVALID_PATTERN` or `ABORT_ERR`. */
  code: string;
}

export function codedError(code: string, message: string, cause?: unknown): CodedError {
  return Object.assign(new Error(message, cause === undefined ? undefined : { cause }), { code });
}

export function invalidType(name: string, expected: string): CodedError {
  return Object.assign(new TypeError(`Invalid ${name}: expected ${expected}`), { code: "ERR_INVALID_ARG_TYPE" });
}

export function checkObject(name: string, value: unknown): asserts value is object {
  if (typeof value !== "object" || value === null) throw invalidType(name, "an object");
}

export function checkCallback(name: string, value: unknown): void {
  if (value != null && typeof value !== "function") throw invalidType(name, "a function");
}

export function checkFlag(name: string, value: unknown): void {
  if (value != null && typeof value !== "boolean") throw invalidType(name, "a boolean");
}

/** Calls into the binding, and gives napi's argument conversion errors our code and wording. */
export function converting<T>(callNative: () => T): T {
  try {
    return callNative();
  } catch (error) {
    const { code, message } = (error ?? {}) as Partial<CodedError>;
    if (!message || !/^(InvalidArg|GenericFailure|\w+Expected)$/.test(code ?? "")) throw error;
    const name = /(?: on \w+\.|Missing field `)(\w+)`?$/.exec(message)?.[1] ?? "argument";
    const type = /^(\w+)Expected$/.exec(code ?? "")?.[1]?.toLowerCase();
    const expected = type ? `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}` : "a value of its documented type";
    throw Object.assign(invalidType(name, expected), { cause: error });
  }
}
