// Makes the tarballs of a release: one for each platform, and the main one, which has no binary and no script.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { binariesOf, PACKAGE_PREFIX, PLATFORMS } from "../platforms.mjs";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** @typedef {{ into: string, repository?: { type: string, url: string } }} Options */

/** @param {{ name: string }} fields @param {string[]} paths @param {Options} options */
function pack(fields, paths, { into, repository }) {
  const cwd = mkdtempSync(join(tmpdir(), "agent-natives-pack-"));
  try {
    for (const path of [...paths, join(root, "LICENSE")]) {
      cpSync(path, join(cwd, basename(path)), { recursive: true });
      // The workflow's artifacts lose their modes.
      if (path.endsWith(".keeper")) chmodSync(join(cwd, basename(path)), 0o755);
    }
    const files = paths.map((path) => basename(path));
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ ...fields, files, repository }, null, 2) + "\n");
    const args = ["pack", "--loglevel=error", "--pack-destination", resolve(into)];
    return { name: fields.name, tarball: execFileSync("npm", args, { cwd, encoding: "utf8" }).trim() };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** @param {import("../platforms.mjs").Platform} platform @param {string} binaries A folder. @param {Options} options */
export function packPlatform(platform, binaries, options) {
  const { addon, keeper } = binariesOf(platform);
  const fields = {
    name: PACKAGE_PREFIX + platform.id,
    version: manifest.version,
    description: `The ${platform.id} binary of ${manifest.name}. Install that package, not this one.`,
    license: manifest.license,
    main: addon,
    os: [platform.os],
    cpu: [platform.cpu],
    libc: platform.libc && [platform.libc],
    engines: manifest.engines,
  };
  const paths = (keeper ? [addon, keeper] : [addon]).map((name) => join(binaries, name));
  return pack(fields, [...paths, join(root, "THIRD-PARTY-NOTICES.txt")], options);
}

/** @param {Options} options */
export function packMain(options) {
  // Not in the checkout's manifest, which has to install before these exist.
  const optionalDependencies = Object.fromEntries(PLATFORMS.map(({ id }) => [PACKAGE_PREFIX + id, manifest.version]));
  const fields = { ...manifest, optionalDependencies, scripts: undefined, devDependencies: undefined, napi: undefined };
  const names = [...manifest.files, "README.md"].filter((name) => !name.startsWith("*."));
  const paths = names.map((name) => join(root, name));
  return pack(fields, paths, options);
}
