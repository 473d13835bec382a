// The environment variables that a program starts with.
import { checkArgument } from "../options/check.js";
import { recordOf, string } from "../options/rules.js";

/** `null` removes a variable. */
export const variables = recordOf(string, { keepNull: true });

/** The host's environment. In Bun and in Worker threads, native code does not see changes to `process.env`. */
export function hostEnvironment(): Record<string, string> {
  const copy = Object.create(null) as Record<string, string>;
  for (const name in process.env) {
    const value = process.env[name];
    // A host may have replaced `process.env` with a plain object, which holds any value.
    if (value !== undefined) copy[name] = checkArgument(`process.env.${name}`, string, value);
  }
  return copy;
}
