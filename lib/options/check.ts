// The one place where the options of every call are checked.
import { invalidType } from "../errors.js";
import { nearestName } from "./nearest-name.js";
import { applyRule, isObject, object, type Rule } from "./rules.js";

/** A rule for each option of `Options`. One that is missing, too narrow or wrongly optional does not compile. */
export type Description<Options> = {
  readonly [Name in keyof Options & string]: Rule<NonNullable<Options[Name]>> &
    (undefined extends Options[Name] ? { readonly required?: never; takes: string } : { readonly required: true });
};

declare const checked: unique symbol;

/** Options that have passed `checkOptions`. A `Call` takes no others. */
export type Checked<Options> = Options & { readonly [checked]: true };

/** Names may come from outside data, and must not fill the memory or the log. */
const MAX_WARNINGS = 1000;
const warned = new Set<string>();

function warnOfUnknown(name: string, known: string[]): void {
  if (warned.has(name) || warned.size >= MAX_WARNINGS) return;
  warned.add(name);
  const meant = nearestName(name, known);
  const advice = meant ? `Did you mean "${meant}"?` : `This call takes ${known.join(", ")}.`;
  const message = `agent-natives ignores the unknown option ${JSON.stringify(name.slice(0, 100))}. ${advice}`;
  process.emitWarning(message, { code: "AGENT_NATIVES_UNKNOWN_OPTION" });
}

function readOptions(description: object, options: object, prefix: string): object {
  const rules = description as Record<string, Rule<never> & { required?: true }>;
  const given = options as Record<string, unknown>;
  for (const name in given) {
    if (!Object.hasOwn(rules, name) && given[name] != null) warnOfUnknown(name, Object.keys(rules));
  }
  const copy: Record<string, unknown> = {};
  for (const name in rules) {
    const rule = rules[name]!;
    const value = given[name];
    if (value != null) copy[name] = applyRule(rule, value, prefix + name);
    else if (rule.required) throw invalidType(prefix + name, rule.takes, value);
  }
  return copy;
}

/** A copy of `options` with only what is known and given, so that the caller may also reuse its object. */
export function checkOptions<Options extends object>(
  description: NoInfer<Description<Options>>,
  options: Options,
): Checked<Options> {
  if (options !== null && !isObject(options)) throw invalidType("options", "an object", options);
  return readOptions(description, options ?? {}, "") as Checked<Options>;
}

/** The rule for options inside an option or a list. */
export function nested<Options>(description: Description<Options>): Rule<Options> {
  return { ...object, read: (value, name) => readOptions(description, value as object, `${name}.`) };
}
