import { isAbsolute, join } from "node:path";

function userStateFolder(): string {
  // Loaded here, as `node:os` would slow every host's start.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const home = (): string => (require("node:os") as typeof import("node:os")).homedir();
  if (process.platform === "win32") return process.env.LOCALAPPDATA || join(home(), "AppData", "Local");
  const { XDG_STATE_HOME: state = "" } = process.env;
  if (isAbsolute(state)) return state;
  return join(home(), process.platform === "darwin" ? "Library/Application Support" : ".local/state");
}

/** Each tree whose checkpoints have no store named has one of its own in this. */
export const defaultStores = (): string => join(userStateFolder(), "agent-natives", "checkpoints");
