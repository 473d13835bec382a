// From what a call has come to, to what the model and the host get.
import { stepLine } from "../steps/describe.js";
import { changesOf } from "../steps/listing.js";
import type { Step } from "../steps/history.js";
import type { ToolResult } from "../types.js";
import { describeFailure, Refusal } from "./failure.js";
import { withoutUndefined } from "./input.js";
import { roomForStep, withNotes } from "./output.js";
import type { Reply } from "./reply.js";
import type { Session } from "./session.js";

/** One that fails or is stopped can be a step too. */
export interface Outcome {
  reply?: Reply;
  error?: unknown;
  step?: Step;
}

/** Cuts the text to the limit, and ends it with the warning and the line about the step. */
async function fitText(
  text: string,
  warning: string | undefined,
  step: Step | undefined,
  session: Session,
): Promise<string> {
  const { maxOutputChars, outputs, workspace } = session;
  const notes = withNotes("", warning, step && stepLine(step, workspace, roomForStep(maxOutputChars)));
  const end = notes && `\n${notes}`;
  return (await outputs.fit(text, maxOutputChars - end.length)) + end;
}

export async function toResult(
  { reply, error, step }: Outcome,
  remarks: (string | false | undefined)[],
  session: Session,
  signal: AbortSignal,
): Promise<ToolResult> {
  const stopped = signal.aborted && (session.closing.aborted ? "The tools have been closed." : "Cancelled.");
  const {
    text,
    images = [],
    isError = false,
    details,
  } = reply ?? { text: stopped || describeFailure(error, session.workspace), isError: true };
  const all = {
    ...details,
    ...(error instanceof Refusal && { refused: error.kind }),
    ...(step && { step: step.number, ...(await changesOf(step, session.store, signal)) }),
  };
  return {
    content: [
      {
        type: "text",
        text: await fitText(withNotes(text, ...(stopped ? [] : remarks)), reply?.warning, step, session),
      },
      ...images.map(({ data, mimeType }) => ({ type: "image" as const, data, mimeType })),
    ],
    isError,
    details: withoutUndefined(all),
  };
}
