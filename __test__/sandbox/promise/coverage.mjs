// Each way to run a command is confined.
import assert from "node:assert/strict";
import { bothWays } from "../support/attempts.mjs";
import { startSite } from "../support/servers.mjs";

/** Runs in the host, and gives what `command` printed in each way. */
async function runInEachWay({ natives, shell }, command, options) {
  const onTerminal = async (options) => {
    let output = "";
    await new natives.PtySession().start(options, (chunk) => (output += chunk));
    return output;
  };
  const after = async (first, next = command) => (await shell.run(first), (await shell.run({ command: next })).output);
  const outputs = { "a run": (await shell.run({ command })).output };
  outputs["a run in another folder"] = (await shell.run({ command, cwd: "../outside" })).output;
  outputs["a job"] = (await shell.start({ command }).wait()).output;
  outputs["a job in another folder"] = (await shell.start({ command, cwd: "../outside" }).wait()).output;
  outputs["a terminal from the shell"] = await onTerminal({ command, from: shell });
  outputs["a program from the shell"] = await onTerminal({ file: "bash", args: ["-c", command], from: shell });

  const waiting = `mkfifo gate; echo waits; read -r <gate; ${command}`;
  const { job } = await shell.run({ command: waiting }, (chunk) => chunk.includes("waits") && shell.background());
  outputs["the bash after a move"] = (await shell.run({ command: `${command}; echo >gate` })).output;
  outputs["a run moved to the background"] = (await job.wait()).output;

  outputs["the bash after exit"] = await after({ command: "exit" });
  outputs["the bash after a kill"] = await after({ command: "kill -KILL $$" });
  const daemon = `mkfifo out; (setsid ${command} >out &); exit`;
  outputs["a process that outlives its bash"] = await after({ command: daemon }, "cat out");

  outputs.executeShell = (await natives.executeShell({ command, ...options })).output;
  outputs["a terminal"] = await onTerminal({ command, ...options });
  outputs["a program on a terminal"] = await onTerminal({ file: "bash", args: ["-c", command], ...options });
  return outputs;
}

export async function eachWayToRunIsConfined(t, host) {
  const { port } = await startSite(t);
  const runs = await bothWays(async (sandbox) => {
    const { project, outside } = host.place({ "outside/file": "" });
    const probes = {
      write: `echo >>${outside}/file`,
      chmod: `chmod 600 ${outside}/file`,
      read: `read -rn1 <${host.home}/.ssh/id_ed25519`,
      connect: `: <>/dev/tcp/127.0.0.1/${port}`,
      variable: `[[ $MADE_UP_API_KEY ]]`,
      project: `echo >>${project}/file`,
    };
    const steps = Object.entries(probes).map(([name, probe]) => `${probe} && printf "%s " ${name};`);
    host.write(project, { probe: `printf "<"; { ${steps.join(" ")} } 2>/dev/null; echo ">"` });
    const command = `bash ${project}/probe`;
    const options = { cwd: project, sandbox };
    return (await host.shell(t, options)).use(runInEachWay, command, options);
  });
  const others = (outputs, expected) => Object.entries(outputs).filter(([, output]) => !output.includes(expected));
  assert.deepEqual(others(runs.unconfined, "<write chmod read connect variable project >"), []);
  assert.deepEqual(others(runs.confined, "<project >"), []);
}
