// The process that does the work: what it survives, what ends it, and that it leaves nothing.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { readDocument, renderPage } from "agent-natives";
import { CAPPED, capped } from "../base/support/capped.mjs";
import { bun, host, needsLinux, packageRoot, random, tree } from "../support/fixtures.mjs";
import { eventually, isAlive } from "../support/processes.mjs";
import { at, fixture, nestedForms, packed, pagesOf, pdfOf, stream, trianglesOn } from "./support/pdf.mjs";

const LISTS_CHILDREN = needsLinux("a process's children are listed in /proc");
/** Its text and its image each take seconds. */
const SLOW = trianglesOn(200, 500_000);

function childrenOf(parent) {
  const isChild = (pid) => {
    try {
      return Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")[1]) === parent;
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").map(Number).filter(isChild);
}

async function readerOf(parent) {
  await eventually(() => childrenOf(parent).length > 0);
  return childrenOf(parent)[0];
}

/** Unpacks to `megabytes` of zeros, from a few kilobytes. */
function bomb(megabytes, entries = "") {
  const block = deflateSync(Buffer.alloc(2 ** 20), { finishFlush: 2 });
  const once = Buffer.concat([block, ...Array(megabytes - 1).fill(block.subarray(2)), Buffer.of(3, 0, 0, 0, 0, 0)]);
  return stream(deflateSync(once), `/Filter [/FlateDecode /FlateDecode] ${entries}`);
}

function hostileFiles() {
  const whole = readFileSync(fixture("columns-tex.pdf"));
  const catalog = "<< /Type /Catalog /Pages 2 0 R >>";
  const image = (object) =>
    pagesOf(["99 0 0 99 0 0 cm /I Do"], { more: [object], resources: "/XObject << /I 3 0 R >>" });
  const huge = "/Subtype /Image /Width 60000 /Height 60000 /ColorSpace /DeviceGray /BitsPerComponent 8";
  return {
    "cut off": [whole.subarray(0, whole.length - 300), "ERR_INVALID_DOCUMENT"],
    "cut off in an update": [Buffer.concat([whole, Buffer.from("99 0 obj\n<< /Type")]), "ERR_INVALID_DOCUMENT"],
    "a loop of pages": [pdfOf([catalog, "<< /Type /Pages /Kids [2 0 R] /Count 1 >>"]), "ERR_INVALID_DOCUMENT"],
    "a loop of references": [pdfOf([catalog, "3 0 R", "2 0 R"]), "ERR_INVALID_DOCUMENT"],
    "missing pages": [
      pdfOf([catalog, "<< /Type /Pages /Kids [3 0 R 9 0 R] /Count 2 >>", "<< /Type /Page >>"]),
      "ERR_INVALID_DOCUMENT",
    ],
    "a loop of forms": [
      pagesOf(["/X Do"], {
        more: [stream("/X Do", "/Subtype /Form /BBox [0 0 9 9]")],
        resources: "/XObject << /X 3 0 R >>",
      }),
      "ERR_INVALID_DOCUMENT",
    ],
    "deep forms": [nestedForms(100, "", 1), "ERR_LIMIT"],
    "a billion shapes": [nestedForms(9, "0 0 9 9 re f"), "ERR_LIMIT"],
    "a billion words": [nestedForms(9, at(9, 9, "word ".repeat(20))), "ERR_LIMIT"],
    "deep states": [pagesOf([packed("q ".repeat(1e6))]), "ERR_LIMIT"],
    "deep arrays": [
      pagesOf([""], { page: `/Deep ${"[".repeat(2e6)}${"]".repeat(2e6)}` }),
      "ERR_LIMIT|ERR_INVALID_DOCUMENT",
    ],
    "content that expands": [pagesOf([bomb(5000)]), "ERR_LIMIT"],
    "an image that expands": [image(bomb(4000, huge)), "ok", "ERR_LIMIT"],
    "an absurd page": [pagesOf([at(9, 9, "Words")], { size: "1000000000 1000000000" }), "ok", "ERR_LIMIT"],
  };
}

test("a hostile PDF gets an error with a code, and the host stays small", CAPPED, async (t) => {
  const files = Object.entries(hostileFiles());
  const folder = tree(t, Object.fromEntries(files.map(([name, [bytes]]) => [name, bytes])));
  const { codes, megabytes } = await capped(`
    const codes = {};
    for (const name of fs.readdirSync(${JSON.stringify(folder)})) {
      const path = ${JSON.stringify(folder)} + "/" + name;
      codes[name] = [await codeOf(() => natives.readDocument(path)), await codeOf(() => natives.renderPage(path, 1))];
    }
    await natives.readDocument(${JSON.stringify(fixture("form.pdf"))});
    return { codes, megabytes: peakMegabytes() };`);
  const unexpected = files.filter(
    ([name, [, read, render = read]]) => !RegExp(`^(${read}),(${render})$`).test(codes[name].join()),
  );
  assert.deepEqual(
    unexpected.map(([name]) => [name, codes[name]]),
    [],
  );
  assert.ok(megabytes < 150, `${megabytes} MB`);
});

test("work that is out of all proportion to the file is ended", async () => {
  const file = trianglesOn(1, 500_000);
  await assert.rejects(renderPage(file, 1, { maxWidth: 5000 }), { code: "ERR_LIMIT" });
});

test("a file that is too large is refused unread", async (t) => {
  const path = join(tree(t, { "large.pdf": "%PDF-1.7" }), "large.pdf");
  truncateSync(path, 2 ** 29 + 1);
  await assert.rejects(readDocument(path), { code: "ERR_LIMIT", message: /over 512 MiB/ });
});

test("a PDF with changed bytes is read, or gets an error with a code", async () => {
  const sound = pagesOf([`${at(50, 400, "Words")} 9 9 99 99 re S`, at(50, 400, "More", "F3 12")]);
  const outcomes = new Set();
  for (let seed = 1; seed <= 300; seed++) {
    const [{ below }, bytes] = [random(seed), Buffer.from(sound)];
    for (let left = 1 + below(8); left > 0; left--) bytes[below(bytes.length)] = below(2) ? below(256) : 48 + below(10);
    const call = seed % 5 ? readDocument(bytes) : renderPage(bytes, 1, { maxWidth: 50 });
    outcomes.add(
      await call.then(
        () => "ok",
        ({ code }) => code,
      ),
    );
  }
  assert.deepEqual([...outcomes].sort(), ["ERR_INVALID_DOCUMENT", "ok"]);
});

test("a stop kills the reader, and one that is not needed ends by itself", LISTS_CHILDREN, async () => {
  await eventually(() => childrenOf(process.pid).length === 0);
  for (const start of [(options) => readDocument(SLOW, options), (options) => renderPage(SLOW, 1, options)]) {
    const controller = new AbortController();
    const running = start({ signal: controller.signal });
    const reader = await readerOf(process.pid);
    controller.abort();
    await assert.rejects(running, { code: "ABORT_ERR" });
    await eventually(() => !childrenOf(process.pid).includes(reader));
  }
  await readDocument(fixture("form.pdf"));
  await eventually(() => childrenOf(process.pid).length === 0);
});

test("a reader that is killed fails its own call alone", LISTS_CHILDREN, async () => {
  const running = readDocument(SLOW);
  process.kill(await readerOf(process.pid), "SIGKILL");
  await assert.rejects(running, { code: "ERR_READER_UNAVAILABLE", message: /SIGKILL/ });
  assert.equal((await readDocument(fixture("form.pdf"))).pageCount, 1);
});

test("many calls at once each get their own result, from a few readers", LISTS_CHILDREN, async () => {
  const numbers = Array.from({ length: 60 }, (_, index) => `${index}`);
  const results = await Promise.all(numbers.map((number) => readDocument(pagesOf([at(50, 400, number)]))));
  assert.deepEqual(
    results.map(({ markdown }) => markdown.split("\n")[2]),
    numbers,
  );
  assert.ok(childrenOf(process.pid).length <= 4);
});

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  test(`the reader runs none of the host's start-up code (${name})`, async (t) => {
    const folder = tree(t, { "loud.cjs": "console.log('loaded')", "bunfig.toml": 'preload = ["./loud.cjs"]' });
    const source = `
      import { readDocument } from "agent-natives";
      process.chdir(${JSON.stringify(folder)});
      console.log((await readDocument(${JSON.stringify(fixture("form.pdf"))})).format);`;
    const env = { NODE_OPTIONS: name === "Node" ? `--require ${JSON.stringify(join(folder, "loud.cjs"))}` : "" };
    assert.match((await host(source, { runtime, env })).stdout, /^(loaded\n)?pdf\n$/);
  });

  test(`a host that is killed takes its busy reader with it (${name})`, LISTS_CHILDREN, async (t) => {
    const path = join(tree(t, { "slow.pdf": SLOW }), "slow.pdf");
    const child = spawn(runtime, ["-e", `require("agent-natives").readDocument(${JSON.stringify(path)})`], {
      cwd: packageRoot,
    });
    const reader = await readerOf(child.pid);
    // It has begun the work once it has taken the file.
    await eventually(() => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${reader}/io`, "utf8"))[1]) > SLOW.length);
    child.kill("SIGKILL");
    await once(child, "exit");
    await eventually(() => !isAlive(reader));
  });
}
