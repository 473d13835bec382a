// The public face of a session.
import { codedError, show } from "../errors.js";
import { checkArgument, checkOptions, type Schema } from "../options/check.js";
import { abortSignal, callback, flag, listOf, object, string } from "../options/rules.js";
import { selectTools, takesAllow } from "./catalogue.js";
import { callTool, planTool } from "./runtime/pipeline.js";
import type { Session } from "./runtime/session.js";
import { openSession, saveSession } from "./runtime/state.js";
import type { ToolDefinition } from "./runtime/tool.js";
import { rewind } from "./steps/rewind.js";
import type { ForkOptions, RewindOptions, Tool, ToolCallOptions, ToolPlanOptions, ToolSet } from "./types.js";

const TOOL_CALL: Schema<ToolCallOptions> = {
  signal: abortSignal,
  onProgress: callback,
  onOutput: callback,
  approved: { ...object, read: (plan) => structuredClone(plan) },
};
const TOOL_PLAN: Schema<ToolPlanOptions> = { signal: abortSignal };
const REWIND: Schema<RewindOptions> = { force: flag, signal: abortSignal };
const FORK: Schema<ForkOptions> = {
  only: listOf(string),
  readOnly: flag,
  approve: callback,
  onEvent: callback,
  state: object,
};

function bindTool(tool: ToolDefinition, session: Session): Tool {
  const { name, description, readOnly, openWorld = false } = tool;
  return {
    name,
    description,
    inputSchema: structuredClone(tool.inputSchema),
    readOnly,
    annotations: {
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      idempotentHint: readOnly,
      openWorldHint: openWorld,
    },
    plan: async (input, options = {}) => planTool(tool, session, input, checkOptions(TOOL_PLAN, options).signal),
    call: (input, options = {}) => callTool(tool, session, input, () => checkOptions(TOOL_CALL, options)),
  };
}

/** `family` is shared by a set and all its forks. */
export function toolSetOf(
  definitions: ToolDefinition[],
  session: Session,
  family = { forks: 0 },
  onClosed?: () => void,
): ToolSet {
  const tools = definitions.map((tool) => bindTool(tool, session));
  const forks = new Set<ToolSet>();
  const close = async (): Promise<void> => {
    await Promise.all([session.close(), ...Array.from(forks, (fork) => fork.close())]);
    onClosed?.();
  };
  return {
    tools,
    tool(name: string): Tool {
      const tool = tools.find((tool) => tool.name === name);
      if (tool) return tool;
      const names = tools.map(({ name }) => name).join(", ");
      throw codedError("ERR_INVALID_ARG_VALUE", `Invalid name: expected one of ${names}, got ${show(name)}`);
    },
    mark: () => session.history.mark(),
    async rewind(given, options = {}) {
      const mark = session.history.readMark(checkArgument("mark", string, given));
      const { force = false, signal } = checkOptions(REWIND, options);
      return session.forHost(signal, (scope) => rewind(mark, force, { ...scope, session }));
    },
    save: () => saveSession(session),
    fork(options = {}) {
      const { approve, onEvent = session.settings.onEvent, state, ...selection } = checkOptions(FORK, options);
      session.checkOpen();
      const approvers = [...(approve ? [approve] : []), ...session.settings.approvers];
      const offered = selectTools(definitions, selection);
      // A fork's own `approve` grants nothing that its parent could not.
      const asking = takesAllow(offered) ? session.settings.asking : "user";
      const sandbox = session.sandbox?.optionsOfFork();
      const child = openSession(
        { ...session.settings, sandbox, asking, approvers, onEvent, fork: family.forks + 1 },
        state,
      );
      if (session.sandbox && !child.sandbox!.isWithin(session.sandbox)) {
        void child.close();
        throw codedError("ERR_INVALID_STATE", "Failed to fork: one of the set's folders has become a link");
      }
      family.forks++;
      const fork: ToolSet = toolSetOf(offered, child, family, () => forks.delete(fork));
      forks.add(fork);
      return fork;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
