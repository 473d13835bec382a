// What the recorders of file tools and of commands have in common.
import { codeOf } from "../runtime/failure.js";
import type { Reply } from "../runtime/reply.js";
import type { Step } from "./history.js";

export const WAITING = "Waiting for a checkpoint";

/** A call between its hold and its step. */
export interface Recording {
  /** `reply` is absent if the call failed or was stopped. It never rejects. */
  end(reply: Reply | undefined): Promise<Step | undefined>;
}

export function describeFailedSave(error: unknown): string {
  if (codeOf(error) === "ERR_LIMIT") return "the folder is too large for the checkpoint store";
  if (codeOf(error) === "ENOSPC") return "the disk of the checkpoint store is full";
  const advice = codeOf(error) === "ERR_STORE_DAMAGED" ? ". Ask the user to delete that folder" : "";
  return (error as Error).message + advice;
}

export const ranWithout = (why: string): string => `ran without a checkpoint: ${why}`;
