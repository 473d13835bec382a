import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { executeShell } from "agent-natives";
import { tree } from "../support/fixtures.mjs";
import { shellFor } from "../support/processes.mjs";

const SCRIPTS = [
  String.raw`echo 'a  b' "c  $((1 + 2))" d\ e $'f\tg' '\'"'" "é😀"`,
  "printf '\\001\\177 %s' '\u0001\u007f'",
  `a=(x "y z" ''); a+=(w); printf '[%s]' "\${a[@]}" "\${#a[@]}" "\${a[@]:1:2}"`,
  "declare -A m=([k]=v); declare -i n=2+3; echo ${m[k]} $n",
  'cat <<EOF\n$(echo "it\'s") `echo b`\nEOF',
  "x=$(cat <<'EOF'\n\"a\" 'b' $c\nEOF\n); echo \"$x\"",
  "cat <<-EOF\n\tunfinished",
  "cat <<< here; cat <(echo in) | tr a-z A-Z; echo ${PIPESTATUS[@]}",
  "echo $0 $# $LINENO $? $BASH_SUBSHELL $-\necho $LINENO",
  "echo out; echo err >&2; no-such-program",
  "for i in 1 2 3; do [ $i = 2 ] && continue; echo $i; done; case a in a) echo yes;; esac",
  "f() { local x=1; return 7; }; f; echo $?; f",
  "echo a \\",
  "# only a comment",
  "",
  "read line; echo $? [$line]; test -t 0 || test -t 1",
  "trap 'echo bye $?' EXIT; echo hi; false",
  "trap 'echo bye $?' EXIT; exit 3",
  "trap 'echo bye; exit 5' EXIT; true",
  "f() { trap 'echo bye' EXIT; }; f; trap - EXIT; echo hi",
  "trap 'echo err' ERR; false; true && false",
  "trap 'echo got' USR1; kill -USR1 $$; echo after",
  "trap 'echo x' INT; trap -p",
  "trap 'echo step' DEBUG; echo a; echo b",
  "(trap 'echo inner' EXIT; echo a); echo b; : c; echo $_",
  "set -e; false; echo no",
  "set -e; false || true; ! true; false && true",
  "set -e; trap 'echo cleanup $?' EXIT; (exit 4); echo no",
  "set -u; echo $nothing; echo no",
  "echo ${nothing:?missing}",
  "set -o pipefail; false | true",
  "set -a; x=1; env | grep -c -e ^x= -e agent_natives",
  "set -C; echo a >f; echo b >f",
  "set -f; echo *; set -- a 'b c'; echo $# $2",
  "set -n\necho no",
  "shopt -s extglob nullglob\necho @(none) x",
  "IFS=:; readonly IFS; x=a:b; echo $x",
  "readonly r=1; r=2\necho $((1 / 0))\necho on",
  "exit 300",
  "exec echo replaced",
  "exec >log; echo hidden; cat log >&2",
  "exec 3>&1 10>ten; echo a >&3; echo b >&10; cat ten",
  "exec <&- >&- 2>&-; exit 2",
  'for fd in {3..255}; do eval "exec $fd>&-"; done; echo closed',
  'for f in read printf trap set declare pwd command unset exit enable eval; do eval "function $f { echo mine; }"; done; read',
  "builtin() { echo mine; }; builtin",
  "enable -n printf read eval; echo off",
  "return",
  "set -v; exit",
  "builtin() { :; }; readonly -f builtin; echo a",
  "declare -F; alias",
  "sleep 0.01 & wait $!; jobs; wait; echo waited",
  "yes | head -1; echo ${PIPESTATUS[0]}",
  "kill -TERM $$",
  "kill -KILL $$",
];
// Bash names `eval` where it would name `-c` in these messages, so only the rest is compared.
const INCOMPLETE = ["echo 'open", "echo first\nif true; then", "echo $(", "}"];

test("a command prints what bash -c prints, with the same status, and the session goes on", async (t) => {
  const failures = [];
  for (const command of [...SCRIPTS, ...INCOMPLETE]) {
    const compared = (stdout, stderr, code, signal) => [
      stdout,
      INCOMPLETE.includes(command) ? stderr !== "" : stderr,
      code ?? signal,
    ];
    const direct = spawnSync("bash", ["-c", command], {
      cwd: tree(t),
      encoding: "utf8",
      stdio: ["ignore", "pipe", "pipe"],
    });
    // Bash 5.0 alone gives 1 for a syntax error.
    const status = INCOMPLETE.includes(command) ? 2 : direct.status;
    const expected = compared(direct.stdout, direct.stderr, status, direct.signal);
    const shell = shellFor(t, { cwd: tree(t) });
    const options = { command, splitStderr: true, timeoutMs: 20_000 };
    for (const result of [await shell.run(options), await executeShell({ ...options, cwd: tree(t) })]) {
      const actual = compared(result.output, result.stderr, result.exitCode, result.signal);
      if (JSON.stringify(actual) !== JSON.stringify(expected)) failures.push({ command, actual, expected });
    }
    const next = await shell.run({ command: "echo next", timeoutMs: 20_000 });
    if (next.output !== "next\n" || next.exitCode !== 0) failures.push({ command, next });
    await shell.close();
  }
  assert.equal(failures.map((failure) => JSON.stringify(failure)).join("\n"), "");
});

test("tracing, aliases and stray loop controls show nothing of the driver", async (t) => {
  const shell = shellFor(t);
  const output = async (command) => (await shell.run({ command })).output;
  assert.match(await output("set -x; echo a"), /^\++ echo a\na\n$/);
  assert.match(await output("set +x -v"), /^\++ set \+x -v\n$/);
  assert.equal(await output("set +v"), "set +v\n");
  for (const command of [
    "break",
    "continue",
    "continue 9",
    "break 9",
    "alias builtin=false read=false printf=false",
    "TMOUT=0.01; sleep 0.05",
  ]) {
    assert.deepEqual([await output(command), await output("echo next")], ["", "next\n"]);
  }
});
