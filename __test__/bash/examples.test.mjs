import assert from "node:assert/strict";
import { test } from "node:test";
import { parseCommand } from "agent-natives";

const raw = String.raw;
const show = ({ argv }) => argv.map((word) => word ?? "?").join(" ");
const listed = (text) =>
  parseCommand(text)
    .commands.filter(({ argv }) => argv.length > 0)
    .map(show);
const only = (text) => parseCommand(text).commands[0];

/** Each text is complete, and has these commands. A `?` stands for `null`. */
function assertLists(cases) {
  for (const [text, ...commands] of cases) {
    assert.deepEqual([text, listed(text), parseCommand(text).complete], [text, commands, true]);
  }
}

function assertIncomplete(texts) {
  assert.deepEqual(
    texts.filter((text) => parseCommand(text).complete),
    [],
  );
}

test("a command has its words, assignments and redirects", () => {
  assert.deepEqual(parseCommand('CI=1 TAG="$tag" npm test -- "a b" >out.log 2>&1 <"$input"'), {
    commands: [
      {
        argv: ["npm", "test", "--", "a b"],
        assignments: [
          { name: "CI", value: "1" },
          { name: "TAG", value: null },
        ],
        redirects: [
          { op: ">", target: "out.log" },
          { op: ">&", target: "1" },
          { op: "<", target: null },
        ],
      },
    ],
    complete: true,
  });
  assert.deepEqual(parseCommand(" # nothing\n"), { commands: [], complete: true });
});

test("words are unquoted as bash does", () => {
  const words = [
    [raw`'a\b'"c\d\$\""\ e`, raw`a\bc\d$" e`],
    [raw`$'\t\x41\101\u00e9\'\q'`, "\tAAé'\\q"],
    [raw`$'a\0b'c`, "ac"],
    ["a\\\nb'\\\n'", "ab\\\n"],
    ["''", ""],
    ...["{}", "@{u}", "HEAD~1", "--dir=~", "a#b", "[", "a$", "日本語😀", "a\r", "\uFEFFa"].map((word) => [word, word]),
    ...["$a", '"$a"', "*.js", "a?", "[ab]", "{a,b}", "{1..3}", "~/a", "DIR=~", raw`$'\xff'`].map((word) => [
      word,
      null,
    ]),
  ];
  for (const [source, word] of words) assert.deepEqual(only(`echo ${source}`).argv, ["echo", word], source);
});

test("an agent's everyday commands are complete", () => {
  assertLists([
    ["cd src && git status -s | head -20; ls", "cd src", "git status -s", "head -20", "ls"],
    ["git commit -m \"$(cat <<'EOF'\nFix (a)\n\n`a` $(b)\nEOF\n)\"", "git commit -m ?", "cat"],
    ['for f in *.js; do echo "${f%.js}"; done', "echo ?"],
    ['while IFS= read -r line; do printf "%s\\n" "$line"; done < list', "read -r line", "printf %s\\n ?"],
    ['[ -f "$f" ] && [ "$a" = "$b" ] || [ $? -ne 0 ]', "[ -f ? ]", "[ ? = ? ]", "[ ? -ne 0 ]"],
    ["if [[ $a == *.js && $b =~ ^(x|y)+$ || $# -gt 1 ]]; then a; elif b; then c; else d; fi", "a", "b", "c", "d"],
    ['set -euo pipefail\nexport PATH="$HOME/bin:$PATH"', "set -euo pipefail", "export ?"],
    ['f() { local name="$1"; echo "${name:-none}"; }\nf a', "local ?", "echo ?", "f a"],
    ["npm start &\npid=$!\nkill $pid; wait $pid", "npm start", "kill ?", "wait ?"],
    ["n=0\nfor i in {1..3}; do n=$((n + i)); done; echo $((n * 2))", "echo ?"],
    ["for ((i = 0; i < 3; i++)); do [ $i -gt 1 ]; done", "[ ? -gt 1 ]"],
    ['files=(a "b c"); wc -l "${files[@]}" ${#files[@]}', "wc -l ? ?"],
    ["find ~/src -name '*.js' -not -path \"$skip\"", "find ? -name *.js -not -path ?"],
    ["time make -j4 \\\n  all |& tee log", "make -j4 all", "tee log"],
    ["command -v rg >/dev/null || bash --version", "command -v rg", "bash --version"],
  ]);
});

test("commands are found wherever they stand", () => {
  const places = [
    ...["$(rm)", "`rm`", "`: \\`rm\\``", "<(rm)", '"${a:-$(rm)}"', "${a/b/`rm`}", "${a:-<(rm)}", "$\\\n(rm)"].map(
      (word) => `: ${word}`,
    ),
    ...[
      "a=$(rm)",
      "a=(b $(rm))",
      ": >$(rm)",
      ": <<<$(rm)",
      ": <<E\n'$(rm)'\nE",
      "[[ -n $(rm) ]]",
      "! rm",
      "time -p rm",
    ],
    ...[
      "case $(rm) in a) ;; esac",
      "case a in $(rm)) ;; esac",
      ": $(case a in (a) rm;; esac)",
      "for a in $(rm); do :; done",
    ],
    ...[
      "f() { rm; }",
      "function f\n{ rm; }",
      "{ :; } >$(rm)",
      ">&-rm",
      ": # \\\nrm",
      ": <<E\nE\\\n\nrm",
      ": <<'E'\na\\\nE\nrm",
    ],
  ];
  for (const text of places)
    assert.deepEqual([text, listed(text).includes("rm"), parseCommand(text).complete], [text, true, true]);
  for (const text of [
    ": $(($(rm)))",
    ": ${a[$(rm)]}",
    ": ${!a}; rm",
    "coproc rm",
    "coproc a { rm; }",
    "sh -c rm",
    "bash -lc rm",
    "rm\nfi",
  ]) {
    assert.deepEqual([text, listed(text).includes("rm"), parseCommand(text).complete], [text, true, false]);
  }
  assertLists([
    [": '$(rm)' # $(rm)", ": $(rm)"],
    [": <<'E'\n$(rm)\nE \nrm\nE", ":"],
  ]);
});

test("redirects and assignments with no command are listed", () => {
  const redirects = (text) =>
    parseCommand(text)
      .commands.filter(({ argv }) => argv.length === 0)
      .flatMap((command) => command.redirects);
  for (const before of [
    "",
    "{ a; }",
    "(a)",
    "while a; do b; done",
    "f() { a; }",
    "[[ a ]]",
    "((1))",
    "case a in esac",
  ]) {
    assert.deepEqual(redirects(`${before} 2>>log`), [{ op: ">>", target: "log" }], before);
  }
  for (const text of ["PATH=$a", "PATH+=:a", "for PATH in a; do ls; done", "((PATH = 1))"]) {
    assert.deepEqual(only(text), { argv: [], assignments: [{ name: "PATH", value: null }], redirects: [] }, text);
  }
});

test("a builtin that sets PATH shows it", () => {
  assert.deepEqual(parseCommand("printf -v PATH .").commands[1].assignments, [{ name: "PATH", value: null }]);
});

test("a here-document's target is its text", () => {
  assert.deepEqual(only("cat <<-A <<'B' <<C\n\ta \\$b\n\tA\n$b\nB\n$c\nC").redirects, [
    { op: "<<-", target: "a $b\n" },
    { op: "<<", target: "$b\n" },
    { op: "<<", target: null },
  ]);
});

test("a wrapper is listed, and so is what it runs", () => {
  assertLists([
    ["sudo -u me timeout -k 1 5 rm a", "sudo -u me timeout -k 1 5 rm a", "timeout -k 1 5 rm a", "rm a"],
    ["/usr/bin/env A=1 rm", "/usr/bin/env A=1 rm", "rm"],
    ["xargs -0 rm -f", "xargs -0 rm -f", "rm -f ?"],
    ["xargs -I{} mv {} b", "xargs -I{} mv {} b", "mv ? b"],
    [raw`find . -exec rm {} \; -ok ls {} +`, "find . -exec rm {} ; -ok ls {} +", "rm ?", "ls ?"],
    ["bash -euo pipefail -c 'a; b'", "bash -euo pipefail -c a; b", "a", "b"],
    ["trap 'rm a' EXIT; trap - INT", "trap rm a EXIT", "rm a", "trap - INT"],
  ]);
  assert.deepEqual(parseCommand('env A="$a" ls').commands[1].assignments, [{ name: "A", value: null }]);
  assertIncomplete([
    ...[
      "bash script.sh",
      "a | bash",
      'bash -c "$a"',
      "zsh -c ls",
      "watch ls",
      "env -S 'a b'",
      "env - ls",
      "sudo -s",
      "timeout $a ls",
    ],
    ...[
      "command eval a",
      "exec $a",
      "xargs env",
      "xargs -I{} bash -c {}",
      "find $a",
      raw`find . -exec {} \;`,
      'trap "$a" EXIT',
    ],
  ]);
});

test("what may run something else is incomplete", () => {
  assertIncomplete([
    ...[
      "eval ls",
      "source a",
      ". a",
      "$a",
      '"$(a)" b',
      "l?",
      "{ls,a}",
      "~/a",
      "alias a=b",
      "hash -p a b",
      "enable -f a b",
      "fc -s",
    ],
    ...[
      "mapfile -C a",
      "compgen -C a",
      "jobs -x a",
      "set -H",
      "set -o history",
      "PS4=$a",
      "BASH_ENV=a b",
      "env BASH_ENV=a b",
    ],
    ...[
      ": ${a@P}",
      ": ${!a}",
      ": {$,}{a@P}",
      ": {Z..a}",
      `: "\${a:-'$(b)'}"`,
      ': "${a:-"`b \\&c`"}"',
      ": >&$a",
      ': $"a"',
      "!(a)",
    ],
    ...[
      "printf -v 'a[$(b)]' c",
      'printf "$a"',
      "read 'a[$(b)]'",
      "unset $a",
      "test -v 'a[$(b)]'",
      "[ -f $a ]",
      "[[ -v $a ]]",
    ],
    ...[
      "declare -i a",
      "declare -n a=b",
      'declare a="$b"',
      "export $a",
      "command export a=$b",
      'f() { local -a a; local a="$1"; }',
    ],
    ...[
      ": $(a <<E; b; c\nE\n)",
      "export -f a",
      `: "$(a | $ "b")"`,
      ": $(a <<'E'\nb\\\nE\n)",
      ": $(a <<E <<F\nE\nF\n)",
      "OPTIND=$a",
      "let a",
      "wait $a",
    ],
  ]);
});

test("arithmetic is complete only on variables that are sure to hold numbers", () => {
  assertIncomplete([
    ...[
      ": $((n))",
      "((n++))",
      ": ${a[n]}",
      ": ${a:n}",
      "a[n]=1",
      "[[ $n -eq 1 ]]",
      "n=$(a); : $((n))",
      "n=1; : $((n$n))",
    ],
    ...[
      "a && n=1; : $((n))",
      "n=1 & : $((n))",
      "(n=1); : $((n))",
      "n=1 a; : $((n))",
      "n=1 >a; : $((n))",
      "n+=1; : $((n))",
    ],
    ...[
      "n=1; while a; do : $((n)); read n; done",
      "n=1; f() { : $((n)); }",
      "_=1; a b; : $((_))",
      "a=$((1/0)); n=1\n: $((n))",
    ],
    ...[
      "UID=1; n=1\n: $((n))",
      "n=1; : $((${n[1]}))",
      "for n in 1; do a; done; : $((n))",
      "for n in 1 a; do : $((n)); done",
      "n=1; bash -c ': $((n))'",
    ],
  ]);
});

test("a substitution that bash 3.2 would end elsewhere is incomplete on macOS alone", () => {
  for (const text of [": \"$(cat <<'E'\nIt's done :)\nE\n)\"", ": $(case a in a) b;; esac)"]) {
    assert.equal(parseCommand(text).complete, process.platform !== "darwin", text);
  }
});

test("what does not parse is incomplete", () => {
  assertIncomplete([
    "a 'b",
    'a "b',
    "a $(b",
    "a `b",
    "a ${b",
    "a &&",
    "| a",
    "a )",
    "if a; then b",
    "{ a; } 2",
    "a >",
    "f() >a",
    "a <<E",
    "a\0b",
    "if a; then\r\nb\r\nfi\r\n",
  ]);
});

test("a text must be a string", () => {
  for (const value of [undefined, null, 1, ["ls"], Buffer.from("ls")]) {
    assert.throws(() => parseCommand(value), { name: "TypeError", code: "ERR_INVALID_ARG_TYPE" });
  }
});

test("a declaration has its assignments, also where its word is not known", () => {
  for (const builtin of ["export", "readonly", "local", "declare -x", "command export"]) {
    const { commands } = parseCommand(`${builtin} PATH="$PWD/bin:$PATH" a=1 b+=2 c`);
    assert.deepEqual(commands.at(-1).assignments, [
      { name: "PATH", value: null },
      { name: "a", value: "1" },
      { name: "b", value: null },
    ]);
  }
});

test("a wrapper's long and short options may come in any order, and only sure words are listed for find", () => {
  assertLists([
    [
      "timeout -k 5 --signal=KILL -v 10 make --foreground",
      "timeout -k 5 --signal=KILL -v 10 make --foreground",
      "make --foreground",
    ],
    ["xargs -0 --no-run-if-empty rm", "xargs -0 --no-run-if-empty rm", "rm ?"],
    ["xargs -I x --max-args=2 rm", "xargs -I x --max-args=2 rm", "rm ?"],
    ["env -u --unset=a ls", "env -u --unset=a ls", "ls"],
    [
      raw`find . -exec rm a "$end" -o -name --dry-run -exec ls \;`,
      "find . -exec rm a ? -o -name --dry-run -exec ls ;",
      "rm a ?",
      "ls",
    ],
  ]);
  assertIncomplete(["env -- --unset=a ls", "xargs -J --null rm"]);
});
