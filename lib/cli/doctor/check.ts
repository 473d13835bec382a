// What every check is given, and what several use.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

export interface Context {
  shell: string | undefined;
  /** `close` runs before the process ends, also if the check is cut short. */
  atEnd(close: () => Promise<void>): void;
}

/** Resolves to what it saw working, or throws. Neither may quote what a program printed. */
export type Check = (context: Context) => Promise<string>;

/** What a check throws if this system lacks the feature, and says so as it should. */
export class Absent extends Error {}

export function verify(isTrue: unknown, otherwise: string): asserts isTrue {
  if (!isTrue) throw new Error(otherwise);
}

/** Makes a folder with `files`. Its `.ignore` outranks the user's rules, which may reach here from above. */
export function plant(files: Record<string, string>): string {
  for (const [name, text] of Object.entries({ ".ignore": "![!.]*\nignored.txt\n", ...files })) {
    const path = resolve("tree", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  return resolve("tree");
}
