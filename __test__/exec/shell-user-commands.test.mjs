// What a session inherits helps a command, and never changes what a standard one does.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { executeShell, PtySession } from "agent-natives";
import { bun, host, needsPrograms, tree, write } from "../support/fixtures.mjs";
import { runAndAbort, shellFor } from "../support/processes.mjs";
import { userWithProfile, withHostEnv } from "./support/users.mjs";

const UNIX = { skip: process.platform === "win32" && "it needs the shells, folders and accounts of Unix" };
const SHELLS = ["bash", "zsh", "fish"];
const bashUser = (t, profile, files) => userWithProfile(t, "bash", profile, files);

async function outputOf(shell, command) {
  const { output, warnings } = await shell.run({ command });
  assert.equal(warnings, undefined);
  return output;
}

async function onTerminal(options) {
  const pty = new PtySession();
  await pty.start({ ...options, screen: true, cols: 300 });
  return `${pty.screen().lines.join("\n").trimEnd()}\n`;
}

/** In a run, in a job, on a terminal, and in the bash that takes over after a stop. */
async function assertEverywhere(shell, command, expected) {
  assert.equal(await outputOf(shell, command), expected);
  assert.equal((await shell.start({ command }).wait()).output, expected);
  assert.equal(await onTerminal({ from: shell, command }), expected);
  const stopped = await runAndAbort(shell, { command: 'echo "$(echo pid= >&2; sleep 600)"' });
  assert.equal(stopped.sessionReset, true);
  assert.equal(await outputOf(shell, command), expected);
}

/** Makes each path a program that prints the path. */
function programs(root, ...paths) {
  for (const path of paths) {
    write(root, { [path]: `#!/bin/sh\necho ${path}\n` });
    chmodSync(join(root, path), 0o755);
  }
}

/** The variables in which bash passes on the functions that `script` exports. */
function exportedBy(script) {
  const entries = execFileSync("bash", ["-c", `${script}; command env -0`], { encoding: "utf8" }).split("\0");
  return Object.fromEntries(
    entries.filter((entry) => entry.includes("=() {")).map((entry) => entry.split(/=(.*)/s, 2)),
  );
}

const MOVE = "echo new >a; echo old >b; cp a b 2>/dev/null && rm -f a; cat b";
/** Its output depends on many commands and settings. It runs in a folder of its own. */
const STANDARD = String.raw`(mkdir work && cd work || exit; ${MOVE}; echo c >c; mv c b; cat b; rm b; ls
  touch .dot Upper x.c; echo * u* none*; echo 1 >f; echo 2 >f; cat f; false; echo $unset_name 'a\tb' {1,2}
  false | true; echo $?; words='a b:c'; printf '<%s>' $words; case A in a) echo folded;; esac; cd elsewhere 2>/dev/null; echo $?
  echo 'a|b' | grep 'a|c'; test -e none || [ -e none ] || echo absent; { time :; } 2>&1 | wc -l; no-such-program 2>/dev/null
  echo $?; for each in 1; do getopts x flag -x; echo $flag; done; touch 'a b'; ls a* | cat; tar cf t.tar x.c; tar tf t.tar
  bash -c 'echo 3 >f; cp f x.c; cat x.c; echo none*'); rm -r work`;
const standardOutput = (t) => execFileSync("bash", ["-c", STANDARD], { cwd: tree(t), encoding: "utf8" });

describe("standard commands do what they do in a bare bash", UNIX, () => {
  const names = "cp mv rm ls cat grep echo printf test touch mkdir wc tar bash false getopts type eval".split(" ");
  const functions = [...names, "[", "declare", "local", "command_not_found_handle"].map(
    (name) => `function ${name} { :; }`,
  );
  for (const [what, profile] of Object.entries({
    "aliases that ask": "alias cp='cp -i' mv='mv -iv' rm='rm --interactive'",
    "aliases with options": "alias cp='cp -n' ls='ls -a' cat='cat -n' grep='grep -E' echo='echo -e' mkdir='mkdir -v'",
    "aliases for other programs": `alias ${names.map((name) => `${name}=:`).join(" ")}`,
    "aliases that were set behind our back": "builtin alias cp='cp -i' mv='mv -i'",
    "aliases for keywords": "alias time=: do=: done=: in=: for=: case=: if=: fi=:",
    functions: functions.join("\n"),
    "exported functions": 'cp() { command cp -i "$@"; }; cat() { :; }; export -f cp cat',
    options: `set -Cefu -o pipefail +B; shopt -s nullglob nocaseglob nocasematch dotglob xpg_echo; export SHELLOPTS BASHOPTS`,
    "bash's variables":
      "IFS=:; CDPATH=~; GLOBIGNORE='*.c'; OPTIND=3; TIMEFORMAT=; readonly words=mine; trap 'echo x' DEBUG",
    "a BASH_ENV": "export BASH_ENV=~/env",
    "attributes of variables": "declare -i words=0; declare -u flag=x; declare -n each=UID",
  })) {
    test(`with ${what}`, async (t) => {
      const shell = shellFor(t, bashUser(t, profile, { "elsewhere/": "", env: "cp() { :; }; set -C" }));
      await assertEverywhere(shell, STANDARD, standardOutput(t));
    });
  }

  for (const name of SHELLS) {
    test(`with the exports and aliases of ${name}`, needsPrograms(name), async (t) => {
      const profile = `export CDPATH=$HOME TAR_OPTIONS=--exclude=x.c QUOTING_STYLE=c GLOBIGNORE=x.c; alias cp='cp -i'`;
      const shell = shellFor(t, userWithProfile(t, name, profile, { "elsewhere/": "" }));
      assert.equal(await outputOf(shell, STANDARD), standardOutput(t));
    });
  }

  for (const userEnvironment of [false, true]) {
    const start = (t, variablesIn, files) => {
      const options = { ...bashUser(t, "", { "elsewhere/": "", ...files }), userEnvironment };
      return withHostEnv(variablesIn(options.cwd), () => shellFor(t, options));
    };
    const mode = `userEnvironment: ${userEnvironment}`;

    test(`with the host's functions and settings, ${mode}`, async (t) => {
      const functions = exportedBy('cp() { command cp -i "$@"; }; mine() { echo mine; }; export -f cp mine');
      const settings = { SHELLOPTS: "noclobber:errexit", BASHOPTS: "nullglob", POSIXLY_CORRECT: "1" };
      const shell = start(t, (home) => ({ ...functions, ...settings, CDPATH: home }));
      await assertEverywhere(shell, `${STANDARD}; bash -c mine`, `${standardOutput(t)}mine\n`);
    });

    for (const env of [
      "cp() { :; }",
      "set -C; shopt -s nullglob",
      "IFS=:; CDPATH=~",
      "shopt -s expand_aliases; alias cp=:",
    ]) {
      test(`with a BASH_ENV of the host's that has ${env}, ${mode}`, async (t) => {
        const shell = start(t, (home) => ({ BASH_ENV: join(home, "env") }), {
          env: `${env}\nshow() { echo "$1"; }; alias mine='show mine'`,
        });
        await assertEverywhere(shell, `${STANDARD}; mine`, `${standardOutput(t)}mine\n`);
      });
    }
  }

  test("scripts still read a harmless BASH_ENV of the host's", async (t) => {
    const BASH_ENV = join(tree(t, { env: "mine() { echo mine; }" }), "env");
    assert.equal(
      await outputOf(
        withHostEnv({ BASH_ENV }, () => shellFor(t)),
        "bash -c mine",
      ),
      "mine\n",
    );
  });

  for (const overrides of [
    "alias cp='cp -i' mv='mv -vfi'",
    "alias cp='cp -n' ls='ls -a' echo='echo -e'",
    'cp() { command cp -i "$@"; }; cat() { :; }; export -f cp',
    "set -Cfu -o pipefail; shopt -s nullglob dotglob",
    "IFS=:; CDPATH=~; GLOBIGNORE='*.c'; export TAR_OPTIONS=--exclude=x.c",
  ]) {
    const files = { ".bashrc": `. ~/more\nloaded=$((\${loaded-0} + 1))`, more: overrides, "elsewhere/": "" };

    test(`after the start-up files are sourced again, with ${overrides}`, async (t) => {
      const [shell, expected] = [shellFor(t, bashUser(t, ". ~/.bashrc", files)), standardOutput(t)];
      assert.equal(await outputOf(shell, `. "$HOME/.bash_profile" && echo $loaded && ${STANDARD}`), `2\n${expected}`);
      await assertEverywhere(shell, STANDARD, expected);
      await assertEverywhere(shell, `source ~/.bashrc\n${STANDARD}`, expected);
      assert.equal(await outputOf(shell, "trap -p RETURN; type -t alias"), "builtin\n");
    });

    test(`with a PROMPT_COMMAND that runs ${overrides}`, async (t) => {
      const shell = shellFor(t, bashUser(t, "PROMPT_COMMAND='. ~/more'", files));
      await assertEverywhere(shell, STANDARD, standardOutput(t));
    });
  }

  test("sourcing the start-up files again spares what commands have set", async (t) => {
    const files = {
      ".bashrc": `alias cp='cp -i' ls='ls -a' new='echo new'; move() { cp "$1" "$2" && rm "$1"; }
        rm() { mv "$@" ~/can; }; tidy() { rm "$1"; }; cd() { builtin cd "$@" && SEEN=$PWD; }`,
      script: "declare kept=$1; alias tr='echo tr'; shopt -s dotglob; return 3",
      "can/": "",
    };
    const shell = shellFor(t, bashUser(t, ". ~/.bashrc; PROMPT_COMMAND='alias sort=:'", files));
    await shell.run({
      command: "alias wc='echo wc'; id() { echo id; }; drop() { rm $1; }; shopt -s nullglob; unalias new",
    });
    const command = `set -eC -- one; alias od='echo od'; du() { echo du; }; source ./script || echo $? $kept
      source ~/.bashrc; source ~/.bashrc
      wc; id; od; du; tr; new; echo none* $1; shopt -q dotglob; [[ -o errexit && -o noclobber ]] && echo on; set +e
      touch c d; echo new >a; echo old >b; move a b; drop c; tidy d; cat b; ls can; cd can; cd none 2>&-; echo $? \${SEEN##*/}`;
    assert.equal(await outputOf(shell, command), "3 one\nwc\nid\nod\ndu\ntr\nnew\none\non\nnew\na\nd\n1 can\n");
    assert.equal(await outputOf(shell, "wc; id; od; du; tr"), "wc\nid\nod\ndu\ntr\n");
    assert.equal(await outputOf(shell, "(exit 4); echo $?; . ~/.bashrc; trap : RETURN"), "4\n");
    assert.equal(await outputOf(shell, "trap -p RETURN"), "trap -- ':' RETURN\n");
  });

  test("attributes of variables do not come back with the start-up files", async (t) => {
    const shell = shellFor(t, bashUser(t, "declare -i i=0; declare -u upper=x"));
    await shell.run({ command: "declare -i own" });
    const command = "declare -i typed; . ~/.bash_profile; i=one upper=b own=1+1 typed=1+2; echo $i $upper $own $typed";
    assert.equal(await outputOf(shell, command), "one b 2 3\n");
  });

  test("PROMPT_COMMAND sets off neither a command's set -e nor its ERR trap", async (t) => {
    const shell = shellFor(t, bashUser(t, "PROMPT_COMMAND='alias ls=:; set -C'"));
    await shell.run({ command: "set -eu; trap 'echo failed >>log' ERR; : >log" });
    const { output, sessionReset } = await shell.run({
      command: ". ~/.bash_profile; cat log; [[ -o errexit ]] && echo on",
    });
    assert.deepEqual([output, sessionReset], ["on\n", false]);
  });

  test("default options of programs are left out, but for make's jobs", async (t) => {
    const profile =
      "export MAKEFLAGS='-i -j 8 -k -l2.5' GNUMAKEFLAGS=-n XZ_OPT=-k XZ_DEFAULTS=-k GIT_SEQUENCE_EDITOR=false";
    const shell = shellFor(t, bashUser(t, profile));
    for (const start of ["", ". ~/.bash_profile; "]) {
      const command = `${start}env | grep -E '^((GNU)?MAKEFLAGS|XZ_|GIT_SEQUENCE)'`;
      assert.equal(await outputOf(shell, command), "MAKEFLAGS=-j 8 -l2.5\n");
    }
  });

  test("a command's function wins over the user's alias", async (t) => {
    const shell = shellFor(t, bashUser(t, "alias l='ls -CF' g=git kept='echo kept'"));
    await assertEverywhere(shell, "l() { echo mine; }; l; function g { echo $1; }; g status", "mine\nstatus\n");
    await shell.run({ command: "echo 'kept() { :; }' >script" });
    assert.equal(await outputOf(shell, "l; g too; kept"), "mine\ntoo\nkept\n");
  });

  test("an alias that asks does not come back with a script", async (t) => {
    const aliases = { aliases: "alias cp='cp -vi' mv='mv -i'" };
    const [prompting, sourcing] = ["PROMPT_COMMAND='. ~/aliases'", ""].map((text) =>
      shellFor(t, bashUser(t, text, aliases)),
    );
    await sourcing.run({ command: "source ~/aliases" });
    for (const shell of [prompting, sourcing])
      assert.equal(await outputOf(shell, `${MOVE}; echo c >c; mv c b; cat b`), "new\nc\n");
  });

  test("sudo with a trailing space is gone, also before there is a sudo", async (t) => {
    const shell = shellFor(t, bashUser(t, "alias sudo='sudo ' later='later -i'"));
    assert.equal(await outputOf(shell, "alias sudo later 2>/dev/null; echo $?"), "1\n");
  });

  test("what the program or a command sets is its own choice", async (t) => {
    const options = bashUser(t, "alias cat='cat -n'", { setup: "ls() { echo listed; }", "far/away/": "" });
    const sessionEnv = { ...options.sessionEnv, CDPATH: join(options.cwd, "far") };
    const shell = shellFor(t, { ...options, sessionEnv, snapshotPath: join(options.cwd, "setup") });
    await shell.run({ command: "alias wc='echo counted'" });
    await assertEverywhere(shell, "ls; wc; (cd away)", `listed\ncounted\n${options.cwd}/far/away\n`);
  });
});

describe("the user's own commands", UNIX, () => {
  test("keep the aliases that they were written with", async (t) => {
    const profile = `alias grep='grep -E' cat='cat -E' pick='grep "a|b"' both='echo b|cat;  cat list | grep'
      alias quoted='echo "1; cat 2"' 'q?=echo odd' lines=$'echo "1\\n2"'
      choose() { grep 'a|b' list; }`;
    const shell = shellFor(t, bashUser(t, profile, { list: "a\nc\n" }));
    const command = "pick list; choose; both 'c|d'; quoted; q?; lines";
    await assertEverywhere(shell, command, "a\na\nb$\nc$\n1; cat 2\nodd\n1\n2\n");
  });

  for (const asking of ["alias cp='cp -i'", "alias cp='/bin/cp -pi'", 'cp() { command cp -i "$@"; }']) {
    test(`ask no question after ${asking}`, async (t) => {
      const profile = `${asking}\nalias copy=cp\nmove() { cp "$1" "$2" 2>/dev/null && rm -f "$1"; }`;
      const shell = shellFor(t, bashUser(t, profile, { a: "new\n", b: "old\n", c: "old\n" }));
      assert.equal(await outputOf(shell, "copy a c; move a b; cat b c"), "new\nnew\n");
    });
  }

  for (const trash of ["alias rm='mv -t ~/can'", 'rm() { mv "$@" ~/can; }']) {
    test(`still use the trash can of ${trash}`, async (t) => {
      const profile = `${trash}\nalias del=rm\ntidy() { true && rm "$1"; }`;
      const shell = shellFor(t, bashUser(t, profile, { "can/": "" }));
      await assertEverywhere(shell, "touch a b c; del a; tidy b; rm c; echo can/*; rm can/*", "can/a can/b\n");
    });
  }

  test("keep a helper that has the name of a program", async (t) => {
    const profile = `tee() { echo "note: $1"; }; sync() { tee syncing; cp -R data copy; }
      backup() { sync && rm -r data; }; export -f backup`;
    const shell = shellFor(t, bashUser(t, profile));
    const command =
      "mkdir data; touch data/f; backup; rm copy/f; mv copy data; bash -c backup; rmdir copy; echo x | tee; ls";
    await assertEverywhere(shell, command, "note: syncing\nnote: syncing\nx\n");
  });

  test("stay where they have to change the shell", async (t) => {
    const profile = `PATH=~/bin:$PATH; nvm() { USED=$2; }; conda() { ACTIVE=$2; }; alias assume='. ~/role'
      switch() { eval "SWITCHED=$1"; }; own() { echo wrapped; }; cat() { eval echo wrapped; }`;
    const options = bashUser(t, profile, { role: "ROLE=$1" });
    programs(options.cwd, "bin/conda", "bin/assume", "bin/switch", "bin/own");
    const command = "nvm use 1; conda activate 2; assume 3; switch 4; echo $USED $ACTIVE $ROLE $SWITCHED | cat; own";
    await assertEverywhere(shellFor(t, options), command, "1 2 3 4\nbin/own\n");
  });

  test("an alias for a missing python gives way to a virtualenv's", async (t) => {
    const options = bashUser(t, "alias python='echo alias'");
    programs(options.cwd, "venv/python");
    const shell = shellFor(t, { ...options, sessionEnv: { ...options.sessionEnv, PATH: "/usr/bin:/bin" } });
    const output = await outputOf(shell, "python -V; PATH=~/venv:$PATH; python");
    assert.match(output, /^(alias -V|Python .*)\nvenv\/python\n$/);
  });

  const guess = 'builtin cd "$@" 2>/dev/null || builtin cd ~/guess; SEEN=${PWD##*/}$never_set; echo entered';
  for (const [what, profile] of Object.entries({
    "a function": `cd() { ${guess}; }`,
    "an alias": `jump() { ${guess.replaceAll("builtin cd", "\\cd")}; }; alias cd=jump`,
    "an alias around a function": `cd() { ${guess}; }; alias cd='cd -P'`,
  })) {
    test(`${what} for cd runs, but does not choose the folder`, async (t) => {
      const options = bashUser(t, profile, { "guess/": "", "a b/sub/": "" });
      const command = `builtin cd ~/'a b'; ln -sfn sub link; cd nowhere 2>/dev/null; echo $? $PWD; echo $(cd link && pwd)
        set -eu; cd -- sub; echo $SEEN $OLDPWD; cd -; set +eu`;
      const start = join(options.cwd, "a b");
      const expected = `1 ${start}\n${start}/link\nentered\nsub ${start}\n${start}\nentered\n`;
      await assertEverywhere(shellFor(t, options), command, expected);
    });
  }
});

test("the user's cd changes neither a command's output nor its loop", UNIX, async (t) => {
  const profile = 'cd() { builtin cd "$@" && for f in *; do echo "has $f"; done; export ENTERED=yes; }';
  const shell = shellFor(t, bashUser(t, profile, { "sub/x": "text\n" }));
  const command = "for f in sub; do { cd $f && cat x; } >out; echo $f; done; cat ../out; printenv ENTERED";
  assert.equal(await outputOf(shell, command), "has x\nsub\ntext\nyes\n");
});

describe("variables", UNIX, () => {
  test("a name reference arrives as a copy", async (t) => {
    const shell = shellFor(t, bashUser(t, "dir=/a; list=(b c); declare -n one=dir all=list || one=$dir all=(b c)"));
    assert.equal((await shell.run({ command: "echo $one ${all[1]}; one=x; echo $dir" })).output, "/a c\n/a\n");
  });

  test("plain variables, arrays and the umask arrive with the functions", async (t) => {
    const profile = String.raw`CACHE=~/c; LIST=(one 'two  2' $'3\n"\xff'); declare -i COUNT=1; umask 077
    clean() { rm -r "$CACHE/tmp"; }; ((BASH_VERSINFO < 4)) && MAP=(v) || declare -A MAP=(['a b']=v)`;
    const options = bashUser(t, profile, { "c/": "" });
    const command = `mkdir ~/c/tmp; ls -ld ~/c/tmp | cut -c-10; [[ $CACHE ]] && clean; ls ~/c; printenv CACHE
    printf '%q ' "\${LIST[@]}" "\${MAP[@]}"; echo $((COUNT + 1))`;
    const expected = "drwx------\none two\\ \\ 2 $'3\\n\"\\377' v 2\n";
    await assertEverywhere(shellFor(t, options), command, expected);
    assert.equal((await executeShell({ ...options, command })).output, expected);
  });

  test("the user's bash may be newer than the session's", async (t) => {
    // With TEST_BASH, only the session has the old version.
    const options = bashUser(t, "((BASH_VERSINFO < 4)) || declare -A A=([a.b]=1); Z=last");
    const shell = shellFor(t, { ...options, sessionEnv: { ...options.sessionEnv, SHELL: "/bin/bash" } });
    assert.equal(await outputOf(shell, "echo $Z"), "last\n");
  });

  for (const name of SHELLS) {
    test(`${name} gives its umask`, needsPrograms(name), async (t) => {
      await assertEverywhere(shellFor(t, userWithProfile(t, name, "umask 027")), "umask", "0027\n");
    });

    for (const [what, path] of Object.entries({
      resets: "$HOME/bin:/usr/bin:/bin",
      reorders: "$HOME/bin:/usr/bin:/bin:$PATH",
      extends: "$HOME/bin:$PATH",
    })) {
      test(`what the host has put in front stays there when ${name} ${what} PATH`, needsPrograms(name), async (t) => {
        const options = userWithProfile(t, name, `export PATH="${path}"`);
        programs(options.cwd, "front/tool", "front/uname", "bin/tool", "bin/own", "back/own", "back/final");
        const PATH = `${options.cwd}/front:${process.env.PATH}:${options.cwd}/back`;
        const shell = withHostEnv({ PATH }, () => shellFor(t, options));
        await assertEverywhere(shell, "tool; uname; own; final", "front/tool\nfront/uname\nbin/own\nback/final\n");
      });
    }

    test(`the host's environment stays the active one under ${name}`, needsPrograms(name), async (t) => {
      for (const variable of ["VIRTUAL_ENV", "CONDA_PREFIX"]) {
        const options = userWithProfile(t, name, `export ${variable}=$HOME/base PATH=$HOME/base/bin:/usr/bin:/bin`);
        programs(options.cwd, "base/bin/tool");
        const active = join(options.cwd, "active");
        const shell = withHostEnv({ [variable]: active, PATH: `${active}/bin:${process.env.PATH}` }, () =>
          shellFor(t, options),
        );
        assert.equal(await outputOf(shell, `echo $${variable}`), `${active}\n`);
        programs(options.cwd, "active/bin/tool");
        assert.equal(await outputOf(shell, "tool"), "active/bin/tool\n");
      }
    });
  }

  test("a host with the system's PATH gets the user's in front", async (t) => {
    const options = bashUser(t, "PATH=~/bin:/usr/bin:/bin");
    programs(options.cwd, "bin/uname");
    const shell = withHostEnv({ PATH: "/usr/bin:/bin" }, () => shellFor(t, options));
    assert.equal(await outputOf(shell, "uname; echo $PATH"), `bin/uname\n${options.cwd}/bin:/usr/bin:/bin\n`);
  });

  for (const HOME of [undefined, ""]) {
    test(`a host whose HOME is ${JSON.stringify(HOME)} gets the account's`, async (t) => {
      const [command, expected] = ["printenv HOME", `${userInfo().homedir}\n`];
      // Zsh finds its files without HOME, so those of the account that runs the tests are not read.
      const sessionEnv = { SHELL: "zsh", ZDOTDIR: tree(t, { ".zshrc": "" }) };
      const [shell, users, single, terminal] = withHostEnv({ HOME }, () => [
        shellFor(t),
        shellFor(t, { userEnvironment: true, sessionEnv }),
        executeShell({ command }),
        onTerminal({ command }),
      ]);
      await assertEverywhere(shell, command, expected);
      assert.deepEqual(
        [(await users.run({ command })).output, (await single).output, await terminal],
        Array(3).fill(expected),
      );
    });

    for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
      test(`${name}: so do the tools when HOME is ${JSON.stringify(HOME)}`, async (t) => {
        const cwd = tree(t, { file: "" });
        const { stdout, stderr } = await host(
          `import { createTools } from "agent-natives/tools";
         const set = createTools({ cwd: ${JSON.stringify(cwd)}, userEnvironment: false, checkpoints: false });
         const call = async (name, input) => (await set.tools.find((tool) => tool.name === name).call(input)).content[0].text;
         console.log(JSON.stringify([await call("bash", { command: "echo $HOME/x" }), await call("read", { path: "~${cwd}/file" })]));
         await set.close();`,
          // With an empty HOME, Bun would put its cache in the working folder.
          { env: { HOME, BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" }, runtime },
        );
        assert.equal(stderr, "");
        const [ran, read] = JSON.parse(stdout);
        assert.ok(ran.startsWith(`${userInfo().homedir}/x`), ran);
        assert.match(read, /outside the allowed folders/);
      });
    }
  }
});
