// Makes a message fit to paste in public.
import { existsSync, realpathSync } from "node:fs";
import { hostname, tmpdir, userInfo } from "node:os";
import { isAbsolute } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { homeFolder } from "../../home-folder.js";

/** Shorter values of variables, such as `true` or `optional`, are words of our own messages too. */
const MIN_SECRET_LENGTH = 10;
const HIDDEN = "<hidden>";

const escape = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const longestFirst = (a: string, b: string): number => b.length - a.length;

/** A container's user may have no account, and a folder may not exist. */
function attempt(get: () => string): string | undefined {
  try {
    return get();
  } catch {
    return undefined;
  }
}

/** Matches `C:\Users\Long Name` also as `C:/Users/LONGNA~1`, `/c/Users/Long Name` and `\\?\C:\Users\Long Name`. */
function spellingsOf(folder: string): string {
  const [, drive, rest] = /^(?:([a-z]):)?(.*)/is.exec(folder)!;
  const start = drive ? String.raw`(?:(?:[\\/]{2}\?[\\/])?${drive}:|/${drive})` : "";
  const short = drive ? String.raw`|[^\s\\/]{1,6}~\d+(?:\.\w{1,3})?` : "";
  const names = rest!.split(/[\\/]/).filter(Boolean);
  return start + names.map((name) => String.raw`[\\/]+(?:${escape(name)}${short})`).join("");
}

/** Each folder's label by its path, as given and as real. A root is left out, as it would match every path. */
function labelsOf(folders: Record<string, string | undefined>): [path: string, label: string][] {
  return Object.entries(folders).flatMap(([label, path = ""]) =>
    [path, (path && attempt(() => realpathSync.native(path))) ?? ""]
      .filter((path) => !/^([a-z]:)?[\\/]*$/i.test(path))
      .map((path): [string, string] => [path, label]),
  );
}

function privateNames(): string[] {
  const { USER, USERNAME, LOGNAME, USERDOMAIN, COMPUTERNAME } = process.env;
  const [user, host] = [attempt(() => userInfo().username), hostname()];
  return [user, host, host.split(".")[0], USER, USERNAME, LOGNAME, USERDOMAIN, COMPUTERNAME].flatMap(
    (name) => name || [],
  );
}

/** `folders` has paths by the labels to show for them. */
export function redact(text: string, folders: Record<string, string | undefined>): string {
  const labels = new Map(labelsOf({ ...folders, "<temp>": tmpdir(), "~": attempt(homeFolder) }));
  text = stripVTControlCharacters(text);
  // `HOMEPATH` is the home without its drive. To hide it first would spoil the labels of the folders in it.
  const values = Object.entries(process.env).flatMap(([name, value = ""]) => (name === "HOMEPATH" ? [] : value));
  for (const value of values.sort(longestFirst)) {
    // npm puts our own name in variables.
    if (value.length < MIN_SECRET_LENGTH || value === "agent-natives" || !text.includes(value)) continue;
    // `SHELL` may well hold the bash that the report is to name.
    const isPath = labels.has(value) || (isAbsolute(value) && existsSync(value));
    if (!isPath) text = text.replaceAll(value, HIDDEN);
  }
  // In one pass, so that a user called `temp` does not spoil a label.
  const paths = [...labels.keys()].sort(longestFirst);
  const patterns = [...paths.map(spellingsOf), ...privateNames().sort(longestFirst).map(escape)];
  const any = new RegExp(String.raw`(?<![\p{L}\d])(?:(${patterns.join(")|(")}))(?![\p{L}\d])`, "giu");
  return text
    .replace(any, (_, ...groups: unknown[]) => labels.get(paths[groups.findIndex(Boolean)] ?? "") ?? HIDDEN)
    .replace(/[\s\p{Cc}]+/gu, " ");
}
