// From the tools' option `sandbox` to their shell's.
import { codedError } from "../../errors.js";
import { PROJECT } from "../../exec/sandbox.js";
import type { SandboxOptions } from "../../index.js";
import { native } from "../../native.js";
import { defaultStores } from "../../state-folder.js";

/** `undefined` for no sandbox. */
export function sandboxOptionsOf(
  sandbox: boolean | SandboxOptions | undefined,
  allowAddresses: readonly string[] = [],
): SandboxOptions | undefined {
  if (!sandbox) return undefined;
  // They would let `fetch` reach what a command may not, or else mean nothing.
  if (allowAddresses.length === 0) return sandbox === true ? {} : sandbox;
  throw codedError(
    "ERR_INVALID_ARG_VALUE",
    "Invalid allowAddresses: with sandbox, fetch reaches only what commands may. List each in sandbox.hosts or sandbox.ports",
  );
}

/** The policy is about `root`, wherever the shell starts. Checkpoint stores have copies of files that may be secret. */
export function forShell(options: SandboxOptions, root: string, ownStore: string | undefined): SandboxOptions {
  const stores = [defaultStores(), ownStore ?? []].flat().map((path) => native.followLinks(path));
  const secrets = [...(options.secrets ?? []), ...stores];
  return Object.assign({ ...options, secrets }, { [PROJECT]: root });
}
