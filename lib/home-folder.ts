/** HOME, or the account's folder if that is unset or empty. */
export function homeFolder(): string {
  // Loaded here, as `node:os` would slow every host's start.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const os = require("node:os") as typeof import("node:os");
  return os.homedir() || os.userInfo().homedir;
}
