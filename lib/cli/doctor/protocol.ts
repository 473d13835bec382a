// What passes between the doctor and the process of one check.
import type { CheckName } from "./remedies.js";

/** The command line's first word in such a process. The second is a `Request`, as JSON. */
export const CHECK_COMMAND = "doctor-check";

export interface Request {
  name: CheckName | "removal";
  /** The folder that the user gave. */
  dir: string | undefined;
  /** The folder that the first check makes, and the others work in. Absent once that has failed. */
  root: string | undefined;
  shell: string | undefined;
}

export interface Outcome {
  ok: boolean;
  /** This system lacks what was to be checked, which is no fault. */
  isAbsent?: boolean;
  /** What was seen to work, or what went wrong. It is printed as it is. */
  text: string;
}
