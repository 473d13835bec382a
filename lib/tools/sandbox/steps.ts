// A state from a set with another sandbox, or none, may have steps that changed a secret.
import { resolve } from "node:path";
import { ToolError } from "../runtime/failure.js";
import type { Context } from "../runtime/tool.js";
import type { Step } from "../steps/history.js";
import { pathsOf } from "../steps/listing.js";

/** `paths` are real, and narrow the steps. */
export async function refuseSecretSteps(steps: Step[], paths: string[] | undefined, context: Context): Promise<void> {
  const [{ sandbox, store, workspace }, { signal }] = [context.session, context];
  // A command's step stays in the working folder, which has no secret.
  const others = steps.filter(({ isCommand }) => !isCommand);
  if (!sandbox || !store || others.length === 0) return;
  const changed = await pathsOf(others, paths, store, signal);
  const secret = changed.find((path) => sandbox.hides(resolve(workspace.root, path)));
  if (secret === undefined) return;
  throw new ToolError(
    `Nothing was done: that step changed ${workspace.show(secret)}, a secret which the sandbox hides. For its other files, give paths.`,
    "EACCES",
  );
}
