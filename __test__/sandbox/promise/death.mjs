// What is left when the host, and the supervisor in it, is killed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { eventually, isAlive } from "../../support/processes.mjs";
import { bothWays } from "../support/attempts.mjs";
import { startHost } from "../support/hosts.mjs";
import { startSite } from "../support/servers.mjs";

export async function nothingIsLeft(t, machine) {
  const host = startHost(t, machine);
  const { project } = host.place({ "project/file": "" });
  const shell = await host.shell(t, { cwd: project, sandbox: true });
  await shell.run("git init -q");
  const entries = () => readdirSync(project, { recursive: true }).sort();
  const before = entries();
  const command = `mkdir -p "$TMPDIR/$$/in" && chmod 500 "$TMPDIR/$$"; echo "<$$ $TMPDIR \${__natives_request%/*}>"; sleep 600`;
  const reports = await shell.use(
    ({ natives, shell }, command, cwd) => {
      const report = (start) =>
        new Promise((resolve) => start((chunk) => /<(.*)>/.test(chunk) && resolve(/<(.*)>/.exec(chunk)[1])));
      return Promise.all([
        report((onChunk) => shell.start({ command }, onChunk)),
        report((onChunk) => new natives.PtySession().start({ command, from: shell }, onChunk)),
        report((onChunk) => shell.run({ command }, onChunk)),
        report((onChunk) => natives.executeShell({ command, cwd, sandbox: true }, onChunk)),
        report((onChunk) => new natives.PtySession().start({ command, cwd, sandbox: true }, onChunk)),
      ]);
    },
    command,
    project,
  );
  const pids = reports.map((report) => report.split(" ")[0]);
  const folders = reports.flatMap((report) => report.split(" ").slice(1).filter(Boolean));
  assert.ok(reports.every((report) => existsSync(report.split(" ")[1])));

  host.child.kill("SIGKILL");
  await eventually(() => !pids.some(isAlive));
  await eventually(() => !folders.some(existsSync)).catch(() => assert.deepEqual(folders.filter(existsSync), []));
  assert.deepEqual(entries(), before);
}

function isStopped(pid) {
  const states = execFileSync("ps", ["-L", "-o", "state=", "-p", String(pid)], { encoding: "utf8" });
  return /^(T\n)+$/.test(states);
}

export async function aDeadSupervisorMeansRefusal(t, machine) {
  const { port } = await startSite(t);
  const runs = await bothWays(async (isConfined) => {
    const host = startHost(t, machine);
    const { project, outside } = host.place({ "outside/file": "" });
    const shell = await host.shell(t, { cwd: project, sandbox: isConfined && { ports: [port] } });
    const connect = `: <>/dev/tcp/127.0.0.1/${port} && echo connected`;
    const orphan = `: >ready; until [ -e go -o ! -e log ]; do sleep 0.01; done; ${connect}; chmod 777 ${outside}/file; echo done`;
    const report = `echo $$ $PPID "$TMPDIR" "\${__natives_request%/*}"`;
    const started = await shell.run(`${connect}; setsid bash -c '${orphan}' >log 2>/dev/null & ${report}`);
    const [, bash, keeper, ...folders] = /^connected\n(\d+) (\d+) (.*) (.+)\n$/.exec(started.output);
    // Nothing else is left to end it.
    t.after(() => isAlive(bash) && process.kill(Number(bash), "SIGKILL"));
    const ours = folders.filter((folder) => folder.includes("agent-natives"));
    t.after(() => ours.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

    await eventually(() => existsSync(join(project, "ready")));

    // Either of the two would end the orphan at the other's death. A stop reaches each thread in its own time.
    host.child.kill("SIGSTOP");
    await eventually(() => isStopped(host.child.pid));
    process.kill(Number(keeper), "SIGKILL");
    host.child.kill("SIGKILL");
    await host.exited;
    host.write(project, { go: "" });
    const log = () => readFileSync(join(project, "log"), "utf8");
    await eventually(() => log().includes("done"));
    return [log(), (statSync(join(outside, "file")).mode & 0o777) === 0o777];
  });
  assert.deepEqual(runs, { confined: ["done\n", false], unconfined: ["connected\ndone\n", true] });
}
