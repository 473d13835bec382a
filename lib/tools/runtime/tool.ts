// What a tool declares. `pipeline.ts` does the rest.
import type { Fields, InputOf } from "./input.js";
import type { CheckedWrite, Plan } from "./plan.js";
import type { Reply } from "./reply.js";
import type { CallScope } from "./scope.js";
import type { Session } from "./session.js";

export interface Context extends CallScope {
  session: Session;
}

/** A path that has been confined, and exists. */
export interface Existing {
  path: string;
  isFolder: boolean;
  size: number;
  /** Says that it is not the path that was typed. */
  note?: string;
}

export interface RunContext extends Context {
  reads: Existing[];
  writes: CheckedWrite[];
}

export interface ToolDefinition<F extends Fields = Fields> {
  name: string;
  description: string;
  input: F;
  /** No call of it changes anything. */
  readOnly: boolean;
  /** It can reach beyond the working folder. */
  openWorld?: boolean;
  /** It changes nothing, and may be asked more than once. */
  plan(input: InputOf<F>, context: Context): Plan<InputOf<F>> | Promise<Plan<InputOf<F>>>;
  run(input: InputOf<F>, context: RunContext): Promise<Reply>;
}

export const defineTool = <F extends Fields>(tool: ToolDefinition<F>): ToolDefinition => tool as ToolDefinition;
