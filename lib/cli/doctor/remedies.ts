// The checks in their order, what each depends on, and what to do if it fails.
const isWindows = process.platform === "win32";

const REPORT = "report it, with this output.";
const OUR_FAULT = `This needs nothing from the system, so it is a fault of the package: ${REPORT}`;
const OTHER_DISK = `Run "agent-natives doctor <dir>" on a local disk. If that passes, keep your projects there; if not, ${REPORT}`;
const SANDBOX = `If a sandbox or security software runs here, try without it. Otherwise ${REPORT}`;
const NAME_A_BASH = "name one with --shell <path>, here and for the MCP server, or with the shell option.";

const BINARY_NEEDS: Partial<Record<NodeJS.Platform, string>> = {
  linux: " It needs glibc 2.28 or later, or musl, and a disk that is not mounted noexec.",
};

const FILES = ["binary", "folder"];

export const CHECKS = {
  folder: {
    needs: [],
    remedy: `Give a folder that you can write in, as "agent-natives doctor <dir>". If you gave none, set ${isWindows ? "TEMP and TMP" : "TMPDIR"} to one.`,
  },
  binary: {
    needs: [],
    remedy: `Delete node_modules, and install again on this machine with optional dependencies.${BINARY_NEEDS[process.platform] ?? ""}`,
  },
  search: { needs: FILES, remedy: OTHER_DISK },
  watches: { needs: FILES, remedy: `Search this file system without the cache option. ${OTHER_DISK}` },
  write: { needs: FILES, remedy: OTHER_DISK },
  patch: { needs: FILES, remedy: OTHER_DISK },
  checkpoint: {
    needs: FILES,
    remedy: `This check keeps its store beside the files, where the server's --checkpoints <dir> can put it on another disk. ${OTHER_DISK}`,
  },
  bash: {
    needs: ["binary"],
    remedy: isWindows
      ? `Install Git for Windows, as WSL's bash will not do, or ${NAME_A_BASH}`
      : `Put bash 3.2 or later on PATH, or ${NAME_A_BASH} If it is there, unset BASH_ENV, and set TMPDIR to a folder on a local disk, which can hold named pipes.`,
  },
  stop: { needs: ["bash"], remedy: `Until this passes, a stopped command may leave processes behind. ${SANDBOX}` },
  terminal: {
    needs: FILES,
    remedy: `Terminals need ${isWindows ? "Windows 10 1809 or later" : process.platform === "linux" ? "/dev/ptmx and /dev/pts" : "/dev/ptmx"}. ${SANDBOX}`,
  },
  programs: {
    needs: ["bash", "folder"],
    remedy: isWindows
      ? `If bash starts no program at all, exempt Git's usr\\bin from mandatory ASLR and from security software. Otherwise ${REPORT}`
      : `Install find and sort (findutils and coreutils), and have /usr/bin and /bin on PATH, ahead of other programs with those names. ${SANDBOX}`,
  },
  sandbox: {
    needs: ["bash", "folder"],
    remedy: `Until this passes, do not rely on --sandbox or the sandbox option. Nothing else needs it. Please ${REPORT}`,
  },
  pages: { needs: ["binary"], remedy: OUR_FAULT },
  images: { needs: ["binary"], remedy: OUR_FAULT },
  documents: { needs: ["binary"], remedy: `Only PDFs, Office files and notebooks need this. ${SANDBOX}` },
  pool: { needs: FILES, remedy: `Only ProcessPool needs this, and the tools do not. ${SANDBOX}` },
} satisfies Record<string, { needs: string[]; remedy: string }>;

export type CheckName = keyof typeof CHECKS;
