// Every async export and method, set up so that it has work to stop.
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as natives from "agent-natives";
import { trianglesOn } from "../../documents/support/pdf.mjs";
import { errand, next } from "../../support/pools.mjs";
import { CAN_WAIT_FOR_INPUT, pidsIn, SLEEPER } from "../../support/processes.mjs";
import { unusedPort } from "../../support/servers.mjs";

const { Checkpoints, ImageFormat, PhotonImage, ProcessPool, PtySession, Shell } = natives;
const JOB = fileURLToPath(new URL("../../support/pool/job.mjs", import.meta.url));
/** Outlasts a stop, so that a call which waits for it to be gone stays busy. */
const STUBBORN = { command: `sh -c 'trap "" TERM HUP; echo pid=$$; exec sleep 600'`, killGraceMs: 600_000 };
const [LONG_PDF, CROWDED_PDF] = [trianglesOn(100, 10_000), trianglesOn(1, 500)];
const CLOSED_PORT = await unusedPort();

const tree = ({ root }) => join(root, "tree");
const flood = (scene) => join(tree(scene), "flood");
const source = ({ root }) => join(root, "source.js");
const photo = ({ root }) => readFileSync(join(root, "photo.jpg"));

function deferred() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

/** A call that only needs starting. */
const plain = (start) => (scene) => ({ start: (options) => start(scene, options) });

/** A call whose callback never returns. */
const withStuckCallback = (start) => (scene) => {
  const { promise: underWay, resolve } = deferred();
  return { underWay, start: (options) => start(scene, options, () => new Promise(() => resolve())) };
};

/** A stream whose consumer takes a match now and then. */
const withSlowConsumer = (open) => (scene) => {
  const { promise: underWay, resolve } = deferred();
  const start = async (options) => {
    for await (const match of open(scene, options)) await new Promise((wake) => setTimeout(wake, 20, resolve(match)));
  };
  return { underWay, start };
};

/** `printed` resolves to the pid that the command given `onChunk` prints, and `pids()` has it once it has. */
function pidWatch() {
  const { promise: printed, resolve } = deferred();
  let output = "";
  const pids = () => (/pid=\d+\s/.test(output) ? pidsIn(output) : []);
  return { printed, pids, onChunk: (chunk) => void ((output += chunk), pids().forEach(resolve)) };
}

/** A command that sleeps, started through `open()`, which returns the method to call and what to close. */
const sleeping = (open) => () => {
  const [{ printed, pids, onChunk }, [run, session]] = [pidWatch(), open()];
  const start = (options) => run({ command: SLEEPER, ...options }, onChunk);
  return { underWay: printed, start, pids, close: () => session?.close() };
};

/** A method of a new `Session` in which `launch` has started the stubborn command. */
const besideStubborn = (Session, launch, start) => async () => {
  const [session, { printed, onChunk }] = [new Session(), pidWatch()];
  const launched = launch(session, onChunk);
  const pid = await printed;
  const close = async () => {
    process.kill(pid, "SIGKILL");
    await session.close();
    await launched;
  };
  return { start: (options) => start(session, options, launched), close };
};

const ofShell = (start) => besideStubborn(Shell, (shell, onChunk) => shell.run(STUBBORN, onChunk), start);
const ofPty = (start) =>
  besideStubborn(PtySession, (pty, onChunk) => pty.start({ ...STUBBORN, screen: true }, onChunk), start);

const ofJob = (method, ...args) =>
  besideStubborn(
    Shell,
    (shell, onChunk) => shell.start(STUBBORN, onChunk),
    (_shell, options, job) => job[method](...args, options),
  );

/** A method of a pool in which `occupy`, if given, has started something that goes on. */
const ofPool = (occupy, start) => async (scene) => {
  const pool = new ProcessPool({ size: 1, killGraceMs: occupy ? 600_000 : 0 });
  const pids = [];
  const underWay = next(pool, "started").then(([{ pid }]) => occupy || pids.push(pid));
  const occupant = await occupy?.(pool, scene);
  if (occupy) await underWay;
  const close = async () => {
    await occupant?.close();
    await pool.close({ force: true });
  };
  return { underWay, start: (options) => start(pool, options, occupant), pids: () => pids, close };
};

async function serveHeldJob(pool, { connection }) {
  const [{ Queue }, { serveQueue }] = await Promise.all([import("bullmq"), import("agent-natives/bullmq")]);
  const queue = new Queue(randomUUID(), { connection });
  await queue.add("job", { hold: true });
  await queue.close();
  const server = serveQueue(pool, { queue: queue.name, connection, kinds: { job: JOB } });
  return { server, close: () => server.close({ force: true }) };
}

let picture;
const ofImage = (start) => async (scene) => {
  const image = await (picture ??= PhotonImage.parse(photo(scene)));
  return { start: (options) => start(image, options) };
};

/** A method of checkpoints that have one of an empty tree, to which a file has since been added. */
const ofCheckpoints = (start) => async (scene) => {
  const folder = mkdtempSync(join(scene.root, "checkpoints-"));
  const root = mkdtempSync(join(folder, "root-"));
  const history = new Checkpoints(root, { store: join(folder, "store") });
  const { id } = await history.save();
  const begin = (options) => {
    writeFileSync(join(root, "file"), randomUUID().repeat(1e4));
    return start(history, options, id);
  };
  return { start: begin, close: () => history.close() };
};

/** The call takes over the process of an earlier one, so that there is a process as soon as it has started. */
const inRunningReader = (start) => async () => {
  await natives.readDocument(CROWDED_PDF);
  return { start };
};

const hold = (pool) => pool.addTask(errand("hold"));

/**
 * By domain and name, `prepare(scene)`. It resolves to `{ start(options), underWay?, pids?(), close?() }` for one call.
 * `underWay` resolves once the work is known to run, and `pids` gives the processes that it is known to run in.
 * Those in `ENDS_BY_ITSELF` aside, a call is busy until it is stopped.
 */
const DOMAINS = {
  search: {
    grep: withStuckCallback((scene, options, stuck) =>
      natives.grep({ path: tree(scene), pattern: "hit", ...options }, stuck),
    ),
    glob: withStuckCallback((scene, options, stuck) =>
      natives.glob({ path: tree(scene), pattern: "*", ...options }, stuck),
    ),
    grepStream: withSlowConsumer((scene, options) =>
      natives.grepStream({ path: tree(scene), pattern: "hit", ...options }),
    ),
    globStream: withSlowConsumer((scene, options) =>
      natives.globStream({ path: tree(scene), pattern: "*", ...options }),
    ),
    fuzzyFind: plain((scene, options) => natives.fuzzyFind({ path: tree(scene), query: "file", ...options })),
    warmFsScanCache: withStuckCallback((scene, options, onProgress) => {
      natives.invalidateFsScanCache(tree(scene));
      return natives.warmFsScanCache(tree(scene), { onProgress, ...options });
    }),
  },
  files: {
    readText: plain((scene, options) => natives.readText(flood(scene), options)),
    // This encoder searches its table for each character.
    writeText: plain(({ root }, options) =>
      natives.writeText(join(root, "written"), "龜".repeat(100_000), { encoding: "big5", ...options }),
    ),
    editFile: plain((scene, options) =>
      natives.editFile(flood(scene), [{ oldText: "hit", newText: "miss", replaceAll: true }], {
        dryRun: true,
        ...options,
      }),
    ),
    applyPatch: plain((scene, options) =>
      natives.applyPatch("--- flood\n+++ flood\n@@ -1 +1 @@\n-hit\n+miss\n", {
        cwd: tree(scene),
        dryRun: true,
        ...options,
      }),
    ),
    diff: plain((_, options) => natives.diff("a\nb\n".repeat(1e5), "a\na\nb\n".repeat(1e5), options)),
  },
  syntax: {
    outline: plain((scene, options) => natives.outline(source(scene), options)),
    checkSyntax: plain((scene, options) =>
      natives.checkSyntax(readFileSync(source(scene), "utf8"), { language: "js", ...options }),
    ),
    findSymbol: withStuckCallback((scene, options, stuck) =>
      natives.findSymbol({ path: source(scene), name: "hit", ...options }, stuck),
    ),
    astGrep: withStuckCallback((scene, options, stuck) =>
      natives.astGrep({ path: source(scene), pattern: "hit($A)", ...options }, stuck),
    ),
    astEdit: plain((scene, options) =>
      natives.astEdit({ path: source(scene), pattern: "hit($A)", replacement: "miss($A)", dryRun: true, ...options }),
    ),
  },
  checkpoints: {
    "Checkpoints#save": ofCheckpoints((history, options) => history.save(options)),
    "Checkpoints#changes": ofCheckpoints((history, options, id) => history.changes(id, options)),
    "Checkpoints#diff": ofCheckpoints((history, options, id) => history.diff(id, options)),
    "Checkpoints#restore": ofCheckpoints((history, options, id) => history.restore(id, options)),
    "Checkpoints#list": ofCheckpoints((history, options) => history.list(options)),
    "Checkpoints#remove": ofCheckpoints(async (history, options) =>
      history.remove((await history.save(options)).id, options),
    ),
    "Checkpoints#close"(scene) {
      let listing;
      // Each start needs checkpoints that are still open, and a call to wait for.
      const start = (options) => {
        const history = new Checkpoints(tree(scene), { store: join(scene.root, "store") });
        listing = history.list();
        return history.close(options);
      };
      return { start, close: () => listing };
    },
  },
  commands: {
    executeShell: sleeping(() => [natives.executeShell]),
    "Shell#run": sleeping((shell = new Shell()) => [shell.run.bind(shell), shell]),
    "Shell#start": sleeping((shell = new Shell()) => [(...args) => shell.start(...args).wait(), shell]),
    "Shell#abort": ofShell((shell, options) => shell.abort(options)),
    "Shell#close": ofShell((shell, options) => shell.close(options)),
    "Job#wait": ofJob("wait"),
    "Job#waitFor": ofJob("waitFor", /never printed/),
    "Job#waitFor idleMs": ofJob("waitFor", { idleMs: Infinity }),
    "Job#waitFor port": ofJob("waitFor", { port: CLOSED_PORT }),
    ...(CAN_WAIT_FOR_INPUT && { "Job#waitFor input": ofJob("waitFor", { input: true }) }),
    "Job#kill": ofJob("kill"),
    "Job#close": ofJob("close"),
  },
  terminals: {
    "PtySession#start": sleeping((pty = new PtySession()) => [pty.start.bind(pty), pty]),
    "PtySession#waitFor": ofPty((pty, options) => pty.waitFor("never shown", options)),
    "PtySession#waitFor idleMs": ofPty((pty, options) => pty.waitFor({ idleMs: Infinity }, options)),
    "PtySession#waitFor port": ofPty((pty, options) => pty.waitFor({ port: CLOSED_PORT }, options)),
    ...(CAN_WAIT_FOR_INPUT && {
      "PtySession#waitFor input": ofPty((pty, options) => pty.waitFor({ input: true }, options)),
    }),
    "PtySession#close": ofPty((pty, options) => pty.close(options)),
  },
  content: {
    htmlToMarkdown: plain((_, options) => natives.htmlToMarkdown("<div>".repeat(500) + "<p>a".repeat(1e5), options)),
    extractContent: plain((_, options) => natives.extractContent("<div>".repeat(500) + "<p>a".repeat(1e5), options)),
    fitImage: plain((scene, options) => natives.fitImage(photo(scene), { maxBytes: 5000, ...options })),
    "PhotonImage.parse": plain((scene, options) => PhotonImage.parse(photo(scene), options)),
    "PhotonImage#resize": ofImage((image, options) => image.resize(4000, 4000, options)),
    "PhotonImage#crop": ofImage((image, options) => image.crop(1, 1, 1999, 1999, options)),
    "PhotonImage#filter": ofImage((image, options) => image.filter("lofi", options)),
    "PhotonImage#encode": ofImage((image, options) => image.encode(ImageFormat.WEBP, options)),
  },
  documents: {
    readDocument: inRunningReader((options) => natives.readDocument(LONG_PDF, options)),
    renderPage: inRunningReader((options) => natives.renderPage(CROWDED_PDF, 1, options)),
  },
  clipboard: {
    copyToClipboard: plain((_, options) => natives.copyToClipboard("text", options)),
    readTextFromClipboard: plain((_, options) => natives.readTextFromClipboard(options)),
    copyImageToClipboard: plain((scene, options) => natives.copyImageToClipboard(photo(scene), options)),
    readImageFromClipboard: plain((_, options) => natives.readImageFromClipboard(options)),
  },
  pool: {
    "ProcessPool#run": ofPool(undefined, (pool, options) => pool.run({ ...errand("hold"), ...options })),
    "ProcessPool#idle": ofPool(hold, (pool, options) => pool.idle(options)),
    "ProcessPool#close": ofPool(hold, (pool, options) => pool.close(options)),
    "ProcessPool#check": ofPool(
      (pool) => pool.addTask(errand("spin")),
      (pool, options) => pool.check(options),
    ),
    "ProcessPool#removeAgent": ofPool(
      (pool) => pool.addAgent("spinner", errand("spin")),
      (pool, options) => pool.removeAgent("spinner", options),
    ),
  },
  queue: {
    "QueueServer#close": ofPool(serveHeldJob, (_pool, options, { server }) => server.close(options)),
  },
};

const ENDS_BY_ITSELF = new Set([
  "fuzzyFind",
  ...["outline", "checkSyntax", "astEdit"],
  ...Object.keys(DOMAINS.files),
  ...Object.keys(DOMAINS.checkpoints),
  ...Object.keys(DOMAINS.content),
  ...Object.keys(DOMAINS.documents),
  ...Object.keys(DOMAINS.clipboard),
]);
/** These report a stop in their result. */
const COMMANDS = new Set(["executeShell", "Shell#run", "Shell#start", "PtySession#start"]);

export const BUSY_CALLS = Object.entries(DOMAINS).flatMap(([domain, calls]) =>
  Object.entries(calls).map(([name, prepare]) => ({
    domain,
    name,
    prepare,
    isCommand: COMMANDS.has(name),
    endsByItself: ENDS_BY_ITSELF.has(name),
  })),
);

/** Starts the calls named, again whenever one ends, and resolves once they are all under way. Nothing stops them. */
export async function keepBusy(scene, names) {
  const calls = BUSY_CALLS.filter(({ name }) => names.includes(name));
  const launch = async ({ name, prepare, endsByItself }) => {
    const { start, underWay } = await prepare(scene);
    const run = () => start({}).then(endsByItself ? run : () => Promise.reject(new Error(`${name} did not stay busy`)));
    // A failure is left unhandled, which ends the thread or the host with that error.
    void run();
    await underWay;
  };
  // The calls that use the processor come last, so that they do not slow the others' start.
  await Promise.all(calls.filter((call) => !call.endsByItself).map(launch));
  await Promise.all(calls.filter((call) => call.endsByItself).map(launch));
}
