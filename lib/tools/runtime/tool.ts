// What a tool declares. `pipeline.ts` does the rest.
import type { ToolInputSchema } from "../types.js";
import { asListed, jsonSchemaOf, readInput, type Fields, type InputOf } from "./input.js";
import type { CheckedWrite, Plan, Preview } from "./plan.js";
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
  /** The real paths of the plan's `mayRead`. */
  mayRead: string[];
  writes: CheckedWrite[];
  /** The plan's, which is what the host has approved. */
  allow?: Plan["allow"];
  /** Other calls that can write are waiting for this one. */
  hasTurn?: boolean;
  /** Present if the host has approved the call. */
  approval?: {
    /** All that it may show, as real paths. */
    reads: string[];
    /** Asks about the same call with other input, and throws unless the host agrees. `why` is for the model. */
    extend(input: object, why: string): Promise<void>;
  };
}

interface Behaviour<Input> {
  name: string;
  description: string;
  /** No call of it changes anything. */
  readOnly: boolean;
  /** It can reach beyond the working folder. */
  openWorld?: boolean;
  /** It writes the files that it names, and is quick about it, so a read that is made after it waits for it. */
  isFileTool?: boolean;
  /** Its plan may fail until the calls before it have run. */
  plansInTurn?: boolean;
  /** It changes nothing, and may be asked more than once. */
  plan(input: Input, context: Context): Plan<Input> | Promise<Plan<Input>>;
  /** The same for the part of a plan that takes work, and that only a host needs. */
  preview?(input: Input, context: RunContext): Promise<Preview>;
  run(input: Input, context: RunContext): Promise<Reply>;
}

export interface ToolDefinition extends Behaviour<object> {
  inputSchema: ToolInputSchema;
  /** What the model typed as the tool takes it, and a note on what was left out. */
  readInput(given: unknown): { input: object; ignored?: string };
  /** That input with the schema's names and types. */
  showInput(input: object): Record<string, unknown>;
}

export const builtIn = <F extends Fields>({
  input: fields,
  ...tool
}: Behaviour<InputOf<F>> & { input: F }): ToolDefinition => ({
  ...(tool as Behaviour<object>),
  inputSchema: jsonSchemaOf(fields),
  readInput: (given) => readInput(fields, given, { isStrict: !tool.readOnly }),
  showInput: (input) => asListed(fields, input),
});
