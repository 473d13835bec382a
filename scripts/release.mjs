// The steps of a release. Packing is apart, so that a publication that fails can go on with the very same tarballs.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PLATFORMS } from "./platforms.mjs";
import { faultsOfBinaries } from "./release/binaries.mjs";
import { manifest, packMain, packPlatform, root } from "./release/packages.mjs";
import { publishedIntegrity, publishTarball } from "./release/registry.mjs";

const USAGE = `Usage:
  node scripts/release.mjs check <git tag>                     compares the tag with the version and the changelog
  node scripts/release.mjs pack <folder of binaries> <folder>  checks the binaries, and writes the tarballs
  node scripts/release.mjs publish <folder> <git tag>          publishes those that the registry lacks`;

/** What `pack` writes last, and `publish` goes by. */
const LIST = "release.json";
/** @typedef {{ version: string, packages: { name: string, tarball: string, integrity: string }[] }} List */

/** @param {string} path */
const integrityOf = (path) => `sha512-${createHash("sha512").update(readFileSync(path)).digest("base64")}`;

/** @param {string} gitTag @param {string} version */
function check(gitTag, version = manifest.version) {
  if (gitTag !== `v${version}`) throw new Error(`The tag is ${gitTag}, but the packages have version ${version}.`);
  const changelog = readFileSync(join(root, "CHANGELOG.md"), "utf8");
  if (![...changelog.matchAll(/^## (\S+)/gm)].some(([, heading]) => heading === version)) {
    throw new Error(`CHANGELOG.md has no heading "## ${version}".`);
  }
}

/** @param {string} binaries @param {string} into */
function pack(binaries, into) {
  const faults = faultsOfBinaries(binaries);
  if (faults.length > 0) throw new Error(faults.join("\n"));
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: project } = process.env;
  if (!server || !project) throw new Error("Set GITHUB_SERVER_URL and GITHUB_REPOSITORY: npm wants the repository.");

  execFileSync(process.execPath, [join(root, "scripts/build.mjs"), "--js", "--if-stale"], { stdio: "inherit" });
  mkdirSync(into, { recursive: true });
  const options = { into, repository: { type: "git", url: `git+${server}/${project}.git` } };
  // The main package goes last, so that it never names a missing one.
  const packed = [...PLATFORMS.map((platform) => packPlatform(platform, binaries, options)), packMain(options)];
  const packages = packed.map((entry) => ({ ...entry, integrity: integrityOf(join(into, entry.tarball)) }));
  writeFileSync(join(into, LIST), JSON.stringify({ version: manifest.version, packages }, null, 2) + "\n");
  for (const { tarball } of packages) console.log(tarball);
}

/** @param {string} folder @param {string} gitTag */
function publish(folder, gitTag) {
  /** @type {List} */
  const { version, packages } = JSON.parse(readFileSync(join(folder, LIST), "utf8"));
  check(gitTag, version);
  for (const { tarball, integrity } of packages) {
    if (integrityOf(join(folder, tarball)) !== integrity)
      throw new Error(`${tarball} has changed since it was packed.`);
  }
  const isPrerelease = version.includes("-");
  if (isPrerelease && !publishedIntegrity(`${manifest.name}@latest`)) {
    throw new Error("A package's first version becomes `latest` whatever its tag, so it cannot be a prerelease.");
  }

  const lacking = packages.filter(({ name, integrity }) => {
    const published = publishedIntegrity(`${name}@${version}`);
    if (published === undefined) return true;
    if (published !== integrity) {
      throw new Error(
        `${name}@${version} is published with other content. ` +
          "Publish the tarballs of the run that began this release, or release a new version.",
      );
    }
    console.log(`= ${name}@${version} is published already`);
    return false;
  });
  for (const { tarball } of lacking) publishTarball(resolve(folder, tarball), isPrerelease ? "next" : undefined);
}

const [name, ...args] = process.argv.slice(2);
/** @type {((...args: string[]) => void) | undefined} */
const step = [check, pack, publish].find((step) => step.name === name);
try {
  if (!step || args.length !== step.length || args.includes("")) throw new Error(USAGE);
  step(...args);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
