// Makes texts of bash from stand-ins, which only say that they ran. No text names a path outside its folder.
const raw = String.raw;

/** The session has code in each of these variables, as an earlier command could have left it. */
export const LOADED_VARIABLES = {
  i: "a[$(hidden)]",
  n: "a[$(hidden)]",
  x: "a[$(hidden)]",
  prompt: "$(hidden)",
  list: "($(hidden))",
  words: "-v a[$(hidden)]",
  option: "-va[$(hidden)]",
  action: "-exec hidden ;",
  name: "hidden",
};

// In a template, `S` is a script, `C` a command, `P` a simple one, `W` a word, `V` a variable, `N` arithmetic, `Q` a script in
// quotes, `B` one in backticks, and `D` the lines of a here-document. Each follows a `§`.
const PLAIN_WORDS = [
  ...raw`a b.txt -l --x=y 12 é 日本 😀 a=b {} a#b @{u} HEAD~1 ] [ % ! if done esac in time '' "" a\;b \$x \\ \# "a'b" 'a"b' "\a\$\"" a$ "$"`.split(
    " ",
  ),
  ...raw`$'a\tb' $'\x41\101\'' $'a\0b'c $'\q\e\cA\x' $'\xff' $'\303\251' $'\u00e9' '$(hidden)' "\$(hidden)"`.split(" "),
  ...[
    "'a b'",
    '"a  b"',
    "a\\ b",
    "a\\\nb",
    '"a\\\nb"',
    "'a\\\nb'",
    "a\r",
    "\uFEFFa",
    "a\u00a0b",
    "'`hidden`'",
    "'a\nb'",
  ],
];
const EXPANDED_WORDS = [
  ...raw`* *.txt ? [ab] {a,b} a{1..3} ~ a=~ a=b:~ $§V "$§V" "a$§V" "$@" $? $1`.split(" "),
  ...[
    "${§V}",
    "${#§V}",
    "${u:-§W}",
    '"${u:-§W}"',
    "${§V#§W}",
    '"${§V%%§W}"',
    '"${§V:+§W}"',
    "${u:=§W}",
    "${§V^^}",
    "${§V@Q}",
  ],
  ...[
    "$( §S )",
    '"$( §S )"',
    "§B",
    '"§B"',
    "<(§S )",
    "$((§N))",
    "$[§N]",
    "${a[§N]}",
    "${a[@]}",
    "${§V:§N}",
    "§W§W",
    "§W§W",
  ],
];
const RISKY_WORDS = [
  ...["${!§V}", "${§V@P}", "{$,}{prompt@P}", "{$,}[x]", "{Z..a}'$(hidden)'", `"\${u:-'$(hidden)'}"`, "${u:-<(§P)}"],
  ...[
    `"\${u:-$'\\x24(hidden)'}"`,
    '"${u:-"$\\(hidden)"}"',
    '"${u:-"$"(hidden)}"',
    "$\\\n(§P)",
    '$"a"',
    "$((§P) )",
    "'a[$(hidden)]'",
  ],
];
const ARITHMETIC = [
  "1",
  "2*3",
  "1",
  "(§N)+§N",
  "$?",
  "${#x}",
  "RANDOM%2",
  "§V",
  "$§V",
  "n=§N",
  "i++",
  "$(§P)",
  "a[§N]",
  "1%0",
];
const REDIRECTS = [
  ">out",
  ">> §W",
  "2>&1",
  "<a",
  "&>log",
  "2> §W",
  "<<< §W",
  ">&2",
  "3>&-",
  ">|out",
  "<>both",
  "{fd}>out",
  "> >(§P)",
];
const WRAPPERS = [
  ...[
    "env",
    "env A=§W",
    "env -u A",
    "command",
    "builtin command",
    "nice -n 1",
    "timeout 9",
    "timeout -s TERM 9",
    "nohup",
  ],
  ...["xargs", "xargs -n1", "xargs -I{}", "time", "time -p", "!", "A=§W", "A=1 B=§W", "§R"],
];
const COMPOUNDS = [
  ...["( §S )", "{ §S\n}", "{ §C; } §R", "if §S\nthen §S\nfi", "if ! §P; then §C; elif §P; then §C; else §C; fi §R"],
  ...[
    "for v in §W §W; do §S\ndone",
    "for i in 1 2; do one $((i + 1)); §C; done",
    "for ((i = 0; i < 2; i++)); do §C; done",
  ],
  ...[
    "while read -r v; do §C; done <<< §W",
    "until §P; true; do §C; done",
    "for v\ndo §C; done",
    "select v in a; do §C; break; done <<< 1",
  ],
  ...[
    "case §W in §W | a) §C;; (*) §S\n;; esac",
    "case a in\na) §C ;&\nb) §C ;;&\n*) §C\nesac",
    "fn() { §S\n}; fn §W",
    "function fn\n{ §C; }; fn",
  ],
  ...[
    "[[ §W == §W ]]",
    "[[ -n §W && ( §W < b || ! -f §W ) ]]",
    "[[ §W =~ ^(a|b c)§W ]]",
    "[[ a == @(a|§W) ]]",
    "((§N))",
    "[ -f §W ]",
  ],
  ...["§V=§W", "n=1", "i=0", "n=$((§N))", "a=(§W §W)", "a[§N]=§W", "§R", "export v=§W", "bash -c §Q", "trap §Q EXIT"],
  ...["n=1; §C; one $((n))", "§C && i=1; one $((i))", "find . -name §W -exec §P {} \\;", "find a -exec §P {} +"],
];
const RISKY_COMMANDS = [
  ...[
    "eval §Q",
    "$name",
    "§W §W",
    "source <(echo §Q)",
    "let §W",
    "declare -i v=§W",
    "declare -a v=§W",
    "declare §W",
    "declare a=§W",
  ],
  ...[
    "fn() { local v=§W; }; fn",
    "fn() { local -a v; local v=§W; }; fn",
    "export a=§W",
    "readonly a=§W",
    "export §W",
    "command export v=§W",
  ],
  ...[
    "printf §W §W",
    "printf -v §W a",
    "read §W <<< a",
    "unset §W",
    "test §W §W",
    "[ §W ]",
    "[[ -v §W ]]",
    "[[ §W -eq §W ]]",
    "getopts a §W -a",
  ],
  ...[
    "mapfile -C hidden -c 1 <<< a",
    "compgen -C hidden a",
    "jobs -x hidden",
    "OPTIND=§W",
    "RANDOM=§W",
    "PS4=$prompt; set -x; one",
  ],
  ...[
    "one >&§W",
    ">&-§P",
    "one {a[x]}>out",
    "a=([§N]=1)",
    "coproc §P",
    "find a §W",
    "env §W",
    "timeout §W one",
    "sh -c §Q",
    "declare -n v=§W; one $v",
  ],
  ...[
    "declare -a v=(§W §W)",
    "v=({[,}x]=1)",
    "declare -A v=([1]=§W)",
    ">out export v=§W",
    "UID=1; n=1\none $((n))",
    "set -k; one A=1",
    "n=1; read n <<< $x; one $((n))",
    "n=1 | one; one $((n))",
    "n=1 & one $((n))",
    "v=$((1%0)); n=1\none $((n))",
  ],
];
const DOCUMENTS = [
  ...[
    "§P <<E\n§D\nE\n",
    "§P <<'E'\n§D\nE\n",
    "§P <<-E\n\t§D\n\tE\n",
    "§P <<E <<\\F | §P\n§D\nE\n§D\nF\n",
    "§P <<E; §P; §P\n§D\nE\n",
  ],
  ...[
    "one \"$(two <<'E'\n§D\nE\n)\"\n",
    "one $(§P <<E\n§D\nE\n§S\n)\n",
    "§P <<E && §P\n§D\nE\n",
    "if §P <<E; then §P; fi\n§D\nE\n",
  ],
];
const LINES = [
  "text",
  "it's",
  "§W",
  "$(§P)",
  "§B",
  "§D\n§D",
  "E \nhidden",
  " E",
  "a\\",
  "E\\\n",
  "'$(§P)'",
  "\\$(hidden)",
  "# $(§P)",
  "1) a",
  "E)",
];
const SLIPS = [..."'\"`\\$(){}[]<>|&;#!=*~ \t\n\r", "\\\n", "$(", "<<", "((", "))", "$'"];

export function generate({ below, chance, pick }) {
  const fill = (template, depth) => template.replace(/§(.)/g, (_, kind) => PARTS[kind](depth - 1));
  const PARTS = {
    V: () => pick(Object.keys(LOADED_VARIABLES)),
    N: (depth) => (depth > 0 ? fill(pick(ARITHMETIC), depth) : "1"),
    D: (depth) => (depth > 0 ? fill(pick(LINES), depth) : "text"),
    R: (depth) => fill(pick(REDIRECTS), depth),
    Q: (depth) => `'${PARTS.S(depth).replaceAll("'", raw`'\''`)}'`,
    B: (depth) => `\`${PARTS.S(depth).replace(/[\\`$]/g, "\\$&")}\``,
    W(depth) {
      if (chance(0.03)) return fill(pick(RISKY_WORDS), depth);
      if (depth <= 0) return chance(0.3) ? fill(pick(["$§V", '"$§V"']), 0) : pick(PLAIN_WORDS);
      return chance(0.5) ? pick(PLAIN_WORDS) : fill(pick(EXPANDED_WORDS), depth);
    },
    P: (depth) => pick(["one", "two", "'one'", raw`t\wo`, "$'on\\x65'"]) + fill(" §W".repeat(below(3)), depth),
    C(depth) {
      if (chance(0.08)) return fill(pick(RISKY_COMMANDS), depth);
      if (depth > 0 && chance(0.4)) return fill(pick(COMPOUNDS), depth);
      return fill(pick(["§P", "§P", "§P §R", `${pick(WRAPPERS)} §P`]), depth + 1);
    },
    S(depth) {
      if (depth > 0 && chance(0.12)) return fill(pick(DOCUMENTS), depth + 1);
      const separator = pick(["; ", "\n", " && ", " || ", " | ", " |& ", " & ", " &&\n", " # it's $(hidden) \\\n"]);
      return fill(depth > 0 && chance(0.4) ? `§C${separator}§C` : "§C", depth + 1);
    },
  };
  const characters = [...PARTS.S(1 + below(4))];
  // A slip finds the places where two parsers part ways.
  while (chance(0.3)) characters.splice(below(characters.length + 1), below(2), ...(chance(0.8) ? [pick(SLIPS)] : []));
  return characters.join("");
}
