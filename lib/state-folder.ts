import { isAbsolute, join } from "node:path";
import { homeFolder } from "./home-folder.js";

function userStateFolder(): string {
  if (process.platform === "win32") return process.env.LOCALAPPDATA || join(homeFolder(), "AppData", "Local");
  const { XDG_STATE_HOME: state = "" } = process.env;
  if (isAbsolute(state)) return state;
  return join(homeFolder(), process.platform === "darwin" ? "Library/Application Support" : ".local/state");
}

/** Each tree whose checkpoints have no store named has one of its own in this. */
export const defaultStores = (): string => join(userStateFolder(), "agent-natives", "checkpoints");
