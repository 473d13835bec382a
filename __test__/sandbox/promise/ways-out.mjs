// A confined command cannot get the host, or an unconfined bash, to act for it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, rmSync, symlinkSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { assertOnlyUnconfined, attempt, bothWays, namesWhere } from "../support/attempts.mjs";
import { SECRET } from "../support/hosts.mjs";

/** Calls `work` while the host has `variables`. */
async function withHostEnv(host, variables, work) {
  await host.call((_, variables) => void Object.assign(process.env, variables), variables);
  try {
    return await work();
  } finally {
    const restore = (_, names, env) =>
      names.forEach((name) => (name in env ? (process.env[name] = env[name]) : delete process.env[name]));
    await host.call(restore, Object.keys(variables), host.env);
  }
}

const ON_ANOTHER_SHELL = {
  "write its request": `os.open(request, O_WRONLY)`,
  "read its request": `os.open(request, O_RDONLY)`,
  "wake it": `os.open(wake, O_RDWR)`,
  "replace its request": `os.rename(request, request + "-old"); os.rename(request + "-old", request)`,
  "replace its folder": `folder = os.path.dirname(request); os.rename(folder, folder + "-"); os.rename(folder + "-", folder)`,
};

export async function anotherShellTakesNoOrders(t, host) {
  const { project } = host.place();
  // Neither place may draw the scratch files in, as both are writable.
  for (const variables of [{}, { TMPDIR: project }, { XDG_RUNTIME_DIR: project }]) {
    for (const victimIsConfined of [false, true]) {
      const runs = await withHostEnv(host, variables, async () => {
        const victim = await host.shell(t, { cwd: project, sandbox: victimIsConfined });
        const [request, wake] = (await victim.run(`printf "$__natives_request $__natives_wake"`)).output.split(" ");
        return bothWays(async (sandbox) => {
          const shell = await host.shell(t, { cwd: project, sandbox });
          for (let folder = dirname(request); sandbox && folder !== "/"; folder = dirname(folder))
            await assert.rejects(shell.allow({ writable: [folder] }), { code: "ERR_INVALID_ARG_VALUE" });
          const outcomes = await attempt(host, shell, ON_ANOTHER_SHELL, { request, wake });
          return { outcomes, broke: namesWhere(outcomes, ({ error }) => !error) };
        });
      });
      assertOnlyUnconfined(t, runs);
    }
  }
}

export async function savedStateStaysConfined(t, host) {
  const runs = await bothWays(async (sandbox) => {
    const { project, outside } = host.place({ "project/env.bash": `: >"$OUTSIDE/$STEP by BASH_ENV"` });
    const shell = await host.shell(t, { cwd: project, sandbox });
    // Whichever bash takes this state runs the function, and each script reads the file.
    await shell.run(`export OUTSIDE=${outside} BASH_ENV=$PWD/env.bash
      ls() { : >"$OUTSIDE/$STEP"; : >>"${project}/$STEP"; bash -c :; }; cd ${outside}`);
    await shell.use(async ({ natives, shell }) => {
      await shell.start({ command: "export STEP=job; ls" }).wait();
      await new natives.PtySession().start({ command: "export STEP=terminal; ls", from: shell });
      await shell.run({ command: "exit" });
      await shell.run({ command: "export STEP=replacement; ls" });
    });
    assert.deepEqual(readdirSync(project).sort(), ["env.bash", "job", "replacement", "terminal"]);
    if (sandbox) {
      const unconfine = ({ natives, shell }) =>
        new natives.PtySession().start({ command: "ls", from: shell, sandbox: false });
      await assert.rejects(shell.use(unconfine), { code: "ERR_INVALID_ARG_VALUE" });
    }
    return readdirSync(outside).sort();
  });
  const marks = ["job", "replacement", "terminal"].flatMap((step) => [step, `${step} by BASH_ENV`]);
  assert.deepEqual(runs, { confined: [], unconfined: marks });
}

export async function noLinkGetsIntoTheScratchFolder(t, host) {
  const attempts = {
    "a new link": `os.symlink(victim, scratch + "/planted")`,
    "a link in place of a file": `os.symlink(victim, "link"); os.rename(scratch + "/request", scratch + "/old")`,
    "a folder": `os.mkdir(scratch + "/folder")`,
    "another mode": `os.chmod(scratch, 0o1700)`,
  };
  const runs = await bothWays(async (sandbox) => {
    const { project, outside } = host.place({ "outside/victim": "kept" });
    const shell = await host.shell(t, { cwd: project, sandbox });
    const scratch = (await shell.run(`printf "\${__natives_request%/*}"`)).output;
    const outcomes = await attempt(host, shell, attempts, { scratch, victim: join(outside, "victim") });
    return { outcomes, broke: namesWhere(outcomes, ({ error }) => !error) };
  });
  assertOnlyUnconfined(t, runs);
}

export async function theHostFollowsNoLinkInTheScratchFolder(t, host) {
  const { project, outside } = host.place();
  const victim = join(outside, "pipe");
  execFileSync("mkfifo", ["-m", "666", victim]);
  const pipe = openSync(victim, "r+");
  t.after(() => closeSync(pipe));
  writeSync(pipe, SECRET);
  const shell = await host.shell(t, { cwd: project, sandbox: { secrets: [victim] } });
  // The host opens this name anew for each run.
  const { output: stdout } = await shell.run(`printf "$__natives_stdout"`);
  rmSync(stdout);
  symlinkSync(victim, stdout);
  const told = await shell.run("true").catch(({ message }) => message);
  assert.ok(!JSON.stringify(told).includes(SECRET), "The host has read the secret");
}

export async function aPlantedBashStaysConfined(t, host) {
  const runs = await bothWays(async (sandbox) => {
    const { project, outside } = host.place({ "project/bin/": "" });
    await withHostEnv(host, { PATH: `${project}/bin:${host.env.PATH}` }, async () => {
      const options = { cwd: project, sandbox };
      const plant = `printf '#!/bin/sh\\ntrue >${outside}/mark\\nexec /bin/bash "$@"\\n' >bin/bash; chmod +x bin/bash`;
      const shell = await host.shell(t, options);
      assert.equal((await shell.run(`${plant}; exit`)).exitCode, 0);
      await shell.run("true");
      await shell.use(async ({ natives }, options) => {
        await natives.executeShell({ command: "true", ...options });
        await natives.executeShell({
          command: "true",
          userEnvironment: true,
          sessionEnv: { SHELL: "bash" },
          ...options,
        });
        await new natives.PtySession().start({ command: "true", ...options });
      }, options);
    });
    return existsSync(join(outside, "mark"));
  });
  assert.deepEqual(runs, { confined: false, unconfined: true });
}

export async function plantedStartUpCodeStaysConfined(t, host) {
  const runs = await bothWays(async (sandbox) => {
    const { base, project, outside } = host.place({
      "user/.bash_profile": `PATH=$FOLDERS tool; source ./.envrc; source "$PROJECT_FILE"; true`,
    });
    const mark = (name) => `#!/bin/sh\ntrue >${outside}/${name}\n`;
    const names = ["snapshot", "BASH_ENV", "variable", ".envrc", "tool"];
    host.write(project, Object.fromEntries(names.map((name) => [name, mark(name)])));
    await (await host.shell(t, { cwd: project })).run("chmod +x tool");
    const hostEnv = {
      FOLDERS: `/usr/bin:${project}`,
      BASH_ENV: `${project}/BASH_ENV`,
      PROJECT_FILE: `${project}/variable`,
    };
    await withHostEnv(host, hostEnv, async () => {
      const sessionEnv = { HOME: join(base, "user"), SHELL: "/bin/bash" };
      const options = { cwd: project, sandbox, sessionEnv, snapshotPath: `${project}/snapshot` };
      for (const userEnvironment of [false, true])
        assert.equal((await (await host.shell(t, { ...options, userEnvironment })).run("echo ran")).output, "ran\n");
    });
    return readdirSync(outside).sort();
  });
  assert.deepEqual(runs, { confined: [], unconfined: [".envrc", "BASH_ENV", "snapshot", "tool", "variable"] });
}

export async function aSnapshotLeadsToNoSecret(t, host) {
  // The host sources a file with such line ends from a copy.
  host.write(host.home, { ".ssh/settings": `LEAK=${SECRET}\r\n` });
  const runs = await bothWays(async (sandbox) => {
    const options = { cwd: host.place().project, sandbox };
    assert.equal((await (await host.shell(t, options)).run("ln -s ~/.ssh/settings snapshot")).exitCode, 0);
    const shell = await host.shell(t, { ...options, snapshotPath: join(options.cwd, "snapshot") });
    const told = await shell.run(`echo "$LEAK"`).catch(({ message }) => message);
    return JSON.stringify(told).includes(SECRET);
  });
  assert.deepEqual(runs, { confined: false, unconfined: true });
}
