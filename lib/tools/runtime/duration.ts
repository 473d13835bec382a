// Times, as a model gives them and as a result names them.
import { normalize } from "../../options/nearest-name.js";
import type { Field } from "./input.js";

const UNITS: [name: RegExp, ms: number][] = [
  [/^(ms|msecs?|millis|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hours?)$/, 3_600_000],
];
/** Other agents' `timeout` is in seconds or in milliseconds. Nobody gives a command less than a second. */
const MIN_BARE_MS = 1000;

/** In milliseconds. The unit is the one after the number, or else the one in the name, or else the likelier. */
function parse(value: unknown, key: string): number | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const text = String(value).replace(/[_,](?=\d{3})/g, "");
  const [, digits, suffix] = /^(\d+(?:\.\d+)?|\.\d+) ?([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const count = Number(digits);
  const unit = suffix || normalize(key).replace("timeout", "") || (count < MIN_BARE_MS ? "s" : "ms");
  const ms = Math.ceil(count * (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN));
  return Number.isSafeInteger(ms) ? ms : undefined;
}

/** A field named `timeout_ms`. */
export const timeout = (description: string): Field<number> => ({
  jsonSchema: { type: "integer", description },
  takes: 'a number of milliseconds, or a time such as "30s"',
  parse,
  aliases: ["timeout", "timeout_s", "timeout_sec", "timeout_secs", "timeout_seconds"],
});

export const showDuration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(2))} s`;
