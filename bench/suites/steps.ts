import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { editFile, glob, Shell } from "agent-natives";
import { createTools } from "agent-natives/tools";
import { copyOfLinuxTree } from "../git-snapshots.js";
import { compare, limit, longestStall, memoryGrowth, scratchFolder } from "../measure.js";
import { limitWatches } from "../watches.js";

await limitWatches(65_536);
const scratch = scratchFolder();
const { root, git, gitSave } = copyOfLinuxTree(scratch);
const options = { cwd: root, checkpoints: join(scratch, "store"), userEnvironment: false, maxWaitMs: 600_000 };
const { tools, close } = createTools(options);

async function call(name: string, input: object = {}): Promise<string> {
  const { content, isError } = await tools.find((tool) => tool.name === name)!.call(input);
  const text = content[0]?.type === "text" ? content[0].text : "";
  assert.ok(!isError, text);
  return text;
}

await git("init", "-q");
await gitSave();
// An agent has searched and read before it writes.
await call("grep", { pattern: "kthread_create_on_cpu" });
const sources = (await glob({ path: root, pattern: "kernel/**/*.c" })).matches.map(({ path }) => path);
for (const path of sources.slice(0, 50)) await call("read", { path });
await call("bash", { command: "true" });
execFileSync("sync");

let [round, path] = [0, ""];
/** Before each turn: the round's file has a line to change, and both sides know the tree as it is. */
async function prepare(contender: number): Promise<void> {
  if (contender === 0) path = sources[sources.length - ++round]!;
  fs.appendFileSync(join(root, path), `/* old ${contender} */\n`);
  await (contender === 0 ? call("bash", { command: "true" }) : gitSave());
}
const changedIn = (text: string): string | undefined => /\[step \d+: modified (.*)]$/.exec(text)?.[1];

/** Only the two snapshots are the peer's work, but the call between them is timed with them. */
const trees: string[] = [];
const betweenSnapshots = (work: () => Promise<unknown>) => async (): Promise<string> => {
  trees.push(await gitSave());
  await work();
  trees.push(await gitSave());
  return path;
};

const shell = new Shell({ cwd: root });
await compare(
  "an `edit` call, with its step",
  async () => changedIn(await call("edit", { path, old_text: "/* old 0 */", new_text: "/* new */" })),
  {
    "git, before and after": {
      run: betweenSnapshots(() => editFile(join(root, path), { oldText: "/* old 1 */", newText: "/* new */" })),
      target: 0.03,
    },
  },
  { before: prepare },
);
await compare(
  "a `bash` call that changes one file",
  async () => changedIn(await call("bash", { command: `echo '/* new */' >> ${path}` })),
  {
    "git, before and after": {
      run: betweenSnapshots(() => shell.run({ command: `echo '/* new */' >> ${path}` })),
      target: 0.2,
    },
  },
  { before: prepare },
);
assert.equal(await git("diff-tree", "-r", "--name-only", trees.at(-2)!, trees.at(-1)!), path);
await shell.close();

// A larger file is not held, so the undo would refuse.
const REMOVE_MANY = "find drivers -type f -size -16M | sort | head -20000 | xargs rm";
const saved = await gitSave();
const works = [
  ["`changes` after `rm -r drivers/net`", "rm -r drivers/net", "changes"],
  ["an `undo` of 20,000 files", REMOVE_MANY, "undo"],
] as const;
for (const [work, command, name] of works) {
  const step = Number(/\[step (\d+)/.exec(await call("bash", { command }))?.[1]);
  limit(`longest stall in ${work}`, await longestStall(() => call(name, { step })), 100, "ms");
  if (name === "changes") await call("undo", { step });
}
await close();

for (const [work, command, name] of works) {
  const setup = `
    const { tools } = (await import("agent-natives/tools")).createTools(${JSON.stringify(options)});
    const call = (name, input) => tools.find((tool) => tool.name === name).call(input);
    await call("bash", { command: ${JSON.stringify(command)} });`;
  const finish = name === "changes" ? `process.once("beforeExit", () => call("undo", { step: 1 }));` : "";
  limit(`memory growth in ${work}`, memoryGrowth(`await call("${name}", { step: 1 }); ${finish}`, setup), 200, "MB");
}
assert.equal(await gitSave(), saved);
