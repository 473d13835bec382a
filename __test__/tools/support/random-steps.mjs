// Seeded calls, undos and writes by others, against a model that only compares copies of the disk.
import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git } from "../../support/files.mjs";
import { random, write } from "../../support/fixtures.mjs";
import { eventually, gateIn } from "../../support/processes.mjs";

const LARGE_BYTES = 17 << 20;
/** Few, so that calls keep meeting, and `x` keeps changing between a file, a folder and a link. */
const FILES = ["a", "b", ".env", "run.log", "local.cfg", "src/a", "src/deep/b", "x", "x/a", "nested/a"];
const FOLDERS = ["src", "src/deep", "x", "nested", "empty"];
const ANY = [...FILES, ...FOLDERS];
const IGNORED = ".env\n*.log\n/data/\n.cache/\n";

const isWithin = (path, folder) => path === folder || path.startsWith(`${folder}/`);
const isFolder = (entry) => entry?.startsWith("folder") ?? false;
const differing = (one, other) =>
  [...new Set([...Object.keys(one), ...Object.keys(other)])].filter((path) => one[path] !== other[path]);

/** All that is in and around the working folder, with modes, and git's `HEAD` and stash. */
function copyOf(root) {
  const copy = {};
  const visit = (path) => {
    const [at, name] = [join(root, path), path.split("/").at(-1)];
    const stats = fs.lstatSync(at);
    const mode = (stats.mode & 0o777).toString(8);
    if (name === ".git") copy[path] = "git";
    else if (stats.isSymbolicLink()) copy[path] = `link ${fs.readlinkSync(at)}`;
    else if (stats.size > LARGE_BYTES / 2) copy[path] = `large ${mode} ${stats.size}`;
    else if (stats.isFile()) copy[path] = `file ${mode} ${fs.readFileSync(at, "latin1")}`;
    else if (name !== ".cache") {
      copy[path] = `folder ${mode}`;
      for (const name of fs.readdirSync(at)) visit(`${path}/${name}`);
    }
  };
  [...fs.readdirSync(root), "../outside"].forEach(visit);
  const read = (name) =>
    fs.existsSync(join(root, ".git", name)) ? fs.readFileSync(join(root, ".git", name), "utf8") : "";
  copy[".git/HEAD"] = read("HEAD") + read(read("HEAD").slice("ref: ".length).trim()) + read("logs/refs/stash");
  return copy;
}

function randomCommand({ pick, below }, text) {
  const [file, other, folder, any] = [pick(FILES), pick(FILES), pick(FOLDERS), pick(ANY)];
  const plain = [
    `mkdir -p ${dirname(file)} && echo ${text} > ${file}`,
    `echo ${text} >> ${file}`,
    `sed -i s/^/${text}/ ${file} ${other}`,
    `rm -rf ${any}`,
    `rm -rf x; mkdir x; echo ${text} > x/a`,
    `rm -rf x; echo ${text} > x`,
    `mv -T ${any} ${pick(ANY)}`,
    `mv -T ${file} ${other} && echo ${text} >> ${other}`,
    `cp -a ${file} ${other}`,
    `mkdir -p ${folder}`,
    `chmod ${pick(["700", "755", "777"])} ${any}`,
    `ln -sfn ${pick(["a", "src", "nowhere"])} ${pick(["x", "b"])}`,
    `tar cf src.tar src && rm -r src`,
    `tar xf src.tar`,
    `gzip -f ${file}`,
    `printf '${IGNORED}${pick(["", "local.cfg"])}' > .gitignore`,
    `mkdir -p .cache && echo ${text} > .cache/${below(3)}`,
    `git checkout -q -- ${file}`,
  ];
  const unheld = [
    `truncate -s ${LARGE_BYTES + below(1000)} ${pick(["large", "b"])}`,
    pick(["rm large", "mv large larger", "echo small > large"]),
    pick(["rm -r data", "mv -T data moved", "rm data/db"]),
    `mv -T ../outside/file ${file}`,
    pick([`git commit -q --allow-empty -m ${text}`, "git stash -q", "git stash pop -q", `git checkout -q -b ${text}`]),
    pick(["git init -q nested", "rm -rf nested/.git"]),
  ];
  return pick(below(4) === 0 ? unheld : plain);
}

function randomFileCall({ pick }, text, now) {
  const [path, to] = [pick(FILES), pick(FILES)];
  const line = /^file \d+ (.+)/.exec(now[path] ?? "")?.[1] ?? "none";
  const patch = (body) => ["apply_patch", { patch: `*** Begin Patch\n${body}\n*** End Patch` }];
  return pick([
    ["write", { path, content: `${text}\n`, overwrite: true }],
    ["edit", { path, old_text: line, new_text: text }],
    patch(`*** Update File: ${path}\n*** Move to: ${to}\n@@\n-${line}\n+${text}`),
    patch(`*** Delete File: ${path}\n*** Add File: ${to}\n+${text}`),
  ]);
}

function changeAsUser({ pick }, text, root) {
  const path = join(root, pick([...FILES, "src/mine", "x/mine"]));
  try {
    pick([
      () => fs.writeFileSync(path, `${text}\n`),
      () => fs.writeFileSync(path, `${text}\n`),
      () => fs.rmSync(path),
      () => fs.chmodSync(path, 0o700),
      () => write(root, { "data/db": text, "../outside/file": `${text}\n` }),
    ])();
  } catch (error) {
    if (!error.syscall) throw error;
  }
}

class Model {
  /** The calls that changed something: `changes` has, by path, what was there before and after. */
  steps = [];

  add(before, after, { text }, facts = {}) {
    const paths = differing(before, after).filter((path) => path !== facts.othersPath);
    const number = Number(/\[step (\d+): [^\n]*]$/.exec(text)?.[1]) || undefined;
    const step = { changes: new Map(paths.map((path) => [path, [before[path], after[path]]])), number, ...facts };
    if (paths.length > 0 || number) this.steps.push(step);
    return step;
  }

  inEffect() {
    const gone = new Set();
    for (const step of this.steps.toReversed()) if (!gone.has(step)) step.undoes?.forEach((other) => gone.add(other));
    return this.steps.filter((step) => !gone.has(step) && !step.isPassed);
  }
}

/** Nothing stands in the way of taking `step` back, so a refusal would be a fault. */
function isPlain(step, now) {
  const isHeld = ([path, sides]) =>
    !/^(data|\.\.|\.git)(\/|$)/.test(path) && !sides.some((entry) => /^(large|git)/.test(entry ?? ""));
  const isUntouched = ([path, [, after]]) =>
    now[path] === after &&
    (dirname(path) === "." || step.changes.has(dirname(path)) || isFolder(now[dirname(path)])) &&
    Object.keys(now).every(
      (other) => !isWithin(other, path) || step.changes.has(other) || step.changes.get(path).every(isFolder),
    );
  return (
    step.number &&
    !step.isUnheld &&
    !step.isJob &&
    [...step.changes].every((change) => isHeld(change) && isUntouched(change))
  );
}

function checkUndo(steps, input, before, after, { text, isError }) {
  if (isError) return assert.deepEqual(after, before, "a refusal changed something");
  const net = new Map();
  for (const [path, [old, left]] of steps.flatMap(({ changes }) => [...changes])) {
    const [first, last, hasGap] = net.get(path) ?? [old, old, false];
    net.set(path, [first, left, hasGap || last !== old]);
  }
  for (const path of differing(before, after)) {
    const [, left, hasGap] = net.get(path) ?? [];
    const isForEntries = isFolder(after[path]) && !before[path];
    const isInTheWay = input.force && [...net.keys()].some((other) => isWithin(path, other));
    assert.ok(net.has(path) || isForEntries || isInTheWay, `${path} is no part of the step`);
    assert.ok(!input.paths || isWithin(path, input.paths) || isWithin(input.paths, path), `${path} was not asked for`);
    const isAsLeft = (before[path] === left && !hasGap) || (isFolder(before[path]) && isFolder(left));
    assert.ok(isAsLeft || isForEntries || input.force, `someone else's ${path} was reverted`);
  }
  if (!/^Undid/m.test(text)) return assert.ok(input.force || input.paths, "it was neither whole nor refused");
  for (const [path, [old, left]] of net) {
    const isKeptFolder =
      !old && isFolder(after[path]) && Object.keys(after).some((other) => other.startsWith(`${path}/`));
    const wasMadeAgain = isFolder(old) && isFolder(before[path]) && !isFolder(left);
    if (old !== left && !isKeptFolder && !wasMadeAgain) assert.equal(after[path], old, `${path} was not taken back`);
  }
}

/** Returns how many undos ended in each way. */
export async function checkRandomSteps(createTools, base, seed, rounds) {
  const [rng, root, store, model] = [random(seed), join(base, "work"), join(base, "store"), new Model()];
  const files = { ".gitignore": IGNORED, ".env": "made-up\n", a: "a\n", "src/a": "src\n", "src/deep/b": "deep\n" };
  write(root, { ...files, "data/db": "db", "nested/a": "nested\n", large: "", "../outside/file": "outside\n" });
  for (const setting of ["init -q nested", "init -q", "config user.name Test", "config user.email test@example.com"])
    git(root, setting.split(" "));
  for (const setting of ["add a src", "commit -q -m first"]) git(root, setting.split(" "));
  fs.truncateSync(join(root, "large"), LARGE_BYTES);

  const stores = [store, seed % 2 ? store : join(base, "other-store")];
  const sets = stores.map((checkpoints) => createTools({ cwd: root, checkpoints, userEnvironment: false }));
  const log = [];
  const [call, callAsOther] = sets.map(({ tools }, index) => async (name, input) => {
    const { content, isError } = await tools.find((tool) => tool.name === name).call(input);
    log.push(
      `${index ? "other " : ""}${name} ${JSON.stringify(input)}\n    ${content[0].text.replaceAll("\n", "\n    ")}`,
    );
    return { text: content[0].text, isError };
  });
  const { command: WAIT, pass: meanwhile } = gateIn(base);

  const counts = { whole: 0, part: 0, refused: 0 };
  async function undo(steps, input) {
    const before = copyOf(root);
    const result = await call("undo", input);
    const after = copyOf(root);
    checkUndo(steps, input, before, after, result);
    const hasDoubt = !input.step && (/ran (for|beside)/.test(result.text) || model.steps.some(({ isJob }) => isJob));
    if (steps.length === 1 && isPlain(steps[0], before) && !hasDoubt && !input.paths)
      assert.match(result.text, /^Undid/);
    counts[result.isError ? "refused" : /^Undid/.test(result.text) ? "whole" : "part"]++;
    if (result.isError && !/^Took back nothing/.test(result.text)) return;
    const own = model.add(before, after, result, { undoes: input.paths ? [] : steps });
    if (own.changes.size === 0 && !/outside paths|^Took back nothing[^]*only git/.test(input.paths ? result.text : ""))
      steps.forEach((step) => (step.isPassed = true));
    if (own.number && (input.force || input.paths || rng.chance(0.3))) {
      const redone = await call("undo", { step: own.number });
      assert.deepEqual(copyOf(root), before, "the redo did not bring everything back");
      model.add(after, before, redone, { undoes: [own], isNeverNamed: input.paths !== undefined });
    }
  }

  async function act(text) {
    const [before, kind] = [copyOf(root), rng.below(100)];
    const record = (result, facts) => model.add(before, copyOf(root), result, facts);
    const open = model.inEffect();
    if (kind < 30) {
      record(await call("bash", { command: randomCommand(rng, text) }));
    } else if (kind < 48) {
      const [name, input] = randomFileCall(rng, text, before);
      for (const path of rng.chance(0.8) ? FILES.filter((path) => JSON.stringify(input).includes(path)) : [])
        await call("read", { path });
      record(await call(name, input));
    } else if (kind < 57) {
      changeAsUser(rng, text, root);
      log.push(`the user changed ${differing(before, copyOf(root))}`);
    } else if (kind < 60) {
      await callAsOther(...randomFileCall(rng, text, before));
    } else if (kind < 63) {
      const running = call("bash", { command: `echo ${text} > a; ${WAIT}` });
      await meanwhile(() => callAsOther("write", { path: "theirs", content: text, overwrite: true }));
      record(await running, { othersPath: "theirs" });
    } else if (kind < 64) {
      const running = call("bash", { command: `echo ${text} > a; ${WAIT}` });
      await meanwhile(() => sleep(1100).then(() => write(root, { [text]: text })));
      record(await running, { othersPath: text, isNeverNamed: true });
    } else if (kind < 65) {
      const command = `${rng.pick(["", `echo ${text} > a; `])}${WAIT}; echo late > ${text}`;
      const started = await call("bash", { command, background: true });
      await meanwhile();
      await eventually(async () => /has ended/.test((await call("job", { action: "wait" })).text));
      record(started, { isJob: true });
      // From here on, the user's changes cannot pass for the job's.
      await call("changes", {});
    } else if (kind < 67) {
      const lock = join(store, "checkpoints.lock");
      fs.rmSync(lock, { force: true });
      fs.mkdirSync(lock, { recursive: true });
      const result = await call(
        ...rng.pick([["bash", { command: `echo ${text} > a` }], randomFileCall(rng, text, before)]),
      );
      fs.rmdirSync(lock);
      record(result, { isUnheld: true });
    } else if (kind < 88) {
      const count = rng.pick([1, 1, 1, 2, 3]);
      await undo(open.filter(({ undoes }) => !undoes).slice(-count), { steps: count, force: rng.chance(0.2) });
    } else {
      const step = rng.pick(open.filter(({ number, isNeverNamed }) => number && !isNeverNamed).slice(-6));
      const paths =
        step && rng.chance(0.3) ? rng.pick([...step.changes.keys()].filter((path) => ANY.includes(path))) : undefined;
      if (step) await undo([step], { step: step.number, paths, force: rng.chance(0.3) });
    }
  }

  try {
    for (let round = 0; round < rounds; round++) await act(`text-${round}`);
    const unnumbered = model.steps.find(({ number, isJob }) => !number && !isJob);
    assert.equal(unnumbered, undefined, "a call that changed something named no step");
    return counts;
  } catch (cause) {
    throw new Error(`Seed ${seed}: ${cause.message}\n${log.slice(-12).join("\n")}`, { cause });
  } finally {
    await Promise.all(sets.map((set) => set.close()));
  }
}
