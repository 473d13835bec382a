// The registry that npm is configured for.
import { spawnSync } from "node:child_process";

/** The integrity of a published tarball, or undefined if there is none. @param {string} spec @returns {string | undefined} */
export function publishedIntegrity(spec) {
  const { status, stdout, stderr, error } = spawnSync("npm", ["view", spec, "dist.integrity"], { encoding: "utf8" });
  if (error) throw error;
  if (status === 0) return stdout.trim() || undefined;
  if (/\bcode E404\b/.test(stderr)) return undefined;
  throw new Error(`The registry did not say whether it has ${spec}:\n${stderr}`);
}

/** @param {string} tarball An absolute path. @param {string | undefined} tag Without one, npm refuses to move `latest` back. */
export function publishTarball(tarball, tag) {
  const args = ["publish", tarball, "--access=public", ...(tag ? [`--tag=${tag}`] : [])];
  // npm asks a person for the second factor on the terminal.
  if (spawnSync("npm", args, { stdio: "inherit" }).status !== 0) {
    throw new Error(`npm did not publish ${tarball}. Mend the cause, and publish the same folder again.`);
  }
}
