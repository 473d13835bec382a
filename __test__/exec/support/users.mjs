// Users with start-up files, and the hosts that they start.
import { execFileSync } from "node:child_process";
import { tree } from "../../support/fixtures.mjs";

const pathOf = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();

/** The options for a user whose shell is `name`, and whose home holds `files`. */
export function user(t, name, files) {
  const HOME = tree(t, files);
  const folders = { XDG_CONFIG_HOME: null, XDG_DATA_HOME: null, XDG_CACHE_HOME: null, ZDOTDIR: null };
  return { cwd: HOME, userEnvironment: true, sessionEnv: { HOME, SHELL: pathOf(name), TERM: "xterm", ...folders } };
}

/** The options for a user whose start-up file is `text`. Fish is kept from making its completions, which is slow. */
export function userWithProfile(t, name, text, files) {
  const profile = { bash: ".bash_profile", zsh: ".zshrc", fish: ".config/fish/config.fish" }[name];
  return user(t, name, { [profile]: text, ".local/share/fish/generated_completions/": "", ...files });
}

/** Calls `start` while the host has `variables`. An undefined one is removed. */
export function withHostEnv(variables, start) {
  const assign = ([name, value]) => (value === undefined ? delete process.env[name] : (process.env[name] = value));
  const earlier = Object.keys(variables).map((name) => [name, process.env[name]]);
  Object.entries(variables).forEach(assign);
  try {
    return start();
  } finally {
    earlier.forEach(assign);
  }
}
