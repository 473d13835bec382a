// The platforms that a release has a binary for, and the names of their packages.

/** The npm user or organisation that owns the platforms' packages. The loader gets it from here, by the build. */
const SCOPE = "@agent-natives";

/** A platform's package has this name, followed by the platform's. */
export const PACKAGE_PREFIX = `${SCOPE}/agent-natives-`;

/**
 * @typedef {{ id: string, os: "linux" | "darwin" | "win32", cpu: "x64" | "arm64", libc?: "glibc" | "musl" }} Platform
 * @type {Platform[]}
 */
export const PLATFORMS = [
  { id: "linux-x64-gnu", os: "linux", cpu: "x64", libc: "glibc" },
  { id: "linux-x64-musl", os: "linux", cpu: "x64", libc: "musl" },
  { id: "linux-arm64-gnu", os: "linux", cpu: "arm64", libc: "glibc" },
  { id: "linux-arm64-musl", os: "linux", cpu: "arm64", libc: "musl" },
  { id: "darwin-x64", os: "darwin", cpu: "x64" },
  { id: "darwin-arm64", os: "darwin", cpu: "arm64" },
  { id: "win32-x64-msvc", os: "win32", cpu: "x64" },
  { id: "win32-arm64-msvc", os: "win32", cpu: "arm64" },
];

/** The files that a platform's build leaves. @param {Platform} platform */
export const binariesOf = ({ id, os }) => ({
  addon: `agent-natives.${id}.node`,
  keeper: os === "linux" ? `agent-natives.${id}.keeper` : undefined,
});
