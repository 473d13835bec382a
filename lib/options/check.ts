// The one place where the options of every call are checked.
import { codedError, invalidType, show, type CodedError } from "../errors.js";
import { nearestName } from "./nearest-name.js";
import { applyRule, isRecord, object, type Rule } from "./rules.js";

/** A rule for each option of `Options`. One that is missing, too narrow or wrongly optional does not compile. */
export type Schema<Options> = {
  readonly [Name in keyof Options & string]: Rule<NonNullable<Options[Name]>> &
    (undefined extends Options[Name] ? { readonly required?: never; takes: string } : { readonly required: true });
};

declare const checked: unique symbol;

/** Options that have passed `checkOptions`. A `Call` takes no others. */
export type Checked<Options> = Options & { readonly [checked]: true };

type Rules = Record<string, Rule<never> & { required?: true }>;

/** `owner` names the object, if that is not the call's options. */
export function unknownOption(name: string, known: string[], owner?: string): CodedError {
  const meant = nearestName(name, known);
  const advice = meant ? `Did you mean "${meant}"?` : `Expected only ${known.join(", ")}.`;
  return codedError("ERR_INVALID_ARG_VALUE", `Unknown option ${show(name)}${owner ? ` in ${owner}` : ""}. ${advice}`);
}

function readOptions(schema: object, options: object, owner?: string): object {
  const [rules, given, prefix] = [schema as Rules, options as Record<string, unknown>, owner ? `${owner}.` : ""];
  for (const name in given) {
    if (Object.hasOwn(rules, name) || given[name] == null) continue;
    const offered = Object.keys(rules).filter((known) => !rules[known]!.isUnlisted);
    throw unknownOption(name, offered, owner);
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

/** A copy of `options` with only what is given, so that the caller may also reuse its object. An unknown option throws. */
export function checkOptions<Options extends object>(
  schema: NoInfer<Schema<Options>>,
  options: Options,
  owner?: string,
): Checked<Options> {
  if (options !== null && !isRecord(options)) throw invalidType(owner ?? "options", "an object", options);
  return readOptions(schema, options ?? {}, owner) as Checked<Options>;
}

/** For an argument outside the options. Unchecked, a wrong type would get napi's error, which does not name it. */
export function checkArgument<T>(name: string, rule: Rule<NoInfer<T>>, value: T): T {
  if (value == null) throw invalidType(name, rule.takes, value);
  return applyRule(rule, value, name) as T;
}

/** The rule for options inside an option or a list. */
export function nested<Options>(schema: Schema<Options>): Rule<Options> {
  return { ...object, read: (value, name) => readOptions(schema, value as object, name) };
}
