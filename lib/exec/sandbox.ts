// The option `sandbox`, which the shell, the terminals and the tools share.
import type { SandboxGrant, SandboxRequest, SandboxSupport } from "../binding.js";
import { native } from "../native.js";
import { nested, type Schema } from "../options/check.js";
import { applyRule, either, flag, isRecord, listOf, number, string, type Rule } from "../options/rules.js";

/** The method that gives a `Shell`'s policy. Both are registered, as the tools' bundle has a copy of this file. */
export const SANDBOX = Symbol.for("agent-natives.sandbox");
/** In the options of a sandbox, its writable folder if the shell starts elsewhere. */
export const PROJECT = Symbol.for("agent-natives.project");

/** What confined commands may do. The lists add to the defaults. */
export interface SandboxOptions extends SandboxGrant {
  /** Files and folders that they may not read, beside the well-known ones. None may be inside a writable folder. */
  secrets?: string[];
}

type InProject = SandboxOptions & { [PROJECT]?: string };

export const GRANT: Schema<SandboxGrant> = { writable: listOf(string), hosts: listOf(string), ports: listOf(number) };

export const grantRule = nested<SandboxGrant>(GRANT);

const optionsRule = nested<SandboxOptions>({ ...GRANT, secrets: listOf(string) });

export const sandboxRule: Rule<boolean | SandboxOptions> = either(flag, {
  ...optionsRule,
  accepts: isRecord,
  read: (given: InProject, name) => ({ ...(applyRule(optionsRule, given, name) as object), [PROJECT]: given[PROJECT] }),
});

export function sandboxRequest(sandbox: boolean | InProject | undefined): SandboxRequest | undefined {
  if (!sandbox) return undefined;
  const { secrets = [], [PROJECT]: project, ...grant }: InProject = sandbox === true ? {} : sandbox;
  return { grant, secrets, project };
}

/** Whether `sandbox` can be had on this system, and if not, why. */
export function sandboxSupport(): SandboxSupport {
  return native.sandboxSupport();
}
