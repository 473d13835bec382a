// The environment variables that a program starts with.
import { recordOf, string } from "../options/rules.js";

/** `null` removes a variable. */
export const variables = recordOf(string, { keepNull: true });

/** The host's environment. In Bun and in Worker threads, native code does not see changes to `process.env`. */
export function hostEnvironment(): Record<string, string> {
  return process.env as Record<string, string>;
}
