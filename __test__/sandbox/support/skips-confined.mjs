// The tests of `exec/` that cannot apply with TEST_SANDBOX, by file and name, each with its reason.
export const SKIPS = {
  "exec/shell-after-stop": {
    "a stop follows a process that changes its user or its limits": "a confined command cannot change its user",
  },
  "exec/shell-background": {
    "a job that has ended holds no descriptor": "from its first command on, an open sandbox holds one for its TMPDIR",
  },
  "exec/shell-state": {
    "a result says when the state was lost": "a confined command cannot remove the shell's scratch files",
  },
};
