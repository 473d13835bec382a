// A host's own tools go through the pipeline too.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTools, defineTool } from "agent-natives/tools";
import { z } from "zod";
import { contents, unixOnly } from "../support/files.mjs";
import { toolsFor } from "../support/tools.mjs";

const PATH = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
const own = (parts) =>
  defineTool({ name: "own", description: "A test's.", inputSchema: PATH, run: () => "ran", ...parts });
const shout = own({
  plan: ({ path }) => ({ writes: [path] }),
  run(_, { writes: [file] }) {
    writeFileSync(file, readFileSync(file, "utf8").toUpperCase());
    return { content: "Done", details: { loud: true } };
  },
});

test("its writes are confined, checked, approved, recorded and undone", unixOnly, async (t) => {
  let answer = () => true;
  const options = { only: ["read", "edit", "undo"], extra: [shout], approve: (plan) => answer(plan) };
  const { tools, tool, ok, fails, call, root, home, file } = await toolsFor(
    t,
    { a: "a\n", ".git/config": "c" },
    options,
  );
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["read", "edit", "undo", "own"],
  );
  symlinkSync("a", join(root, "link"));
  symlinkSync(home, join(root, "out"));
  assert.match(await fails("own", { path: "out/x" }), /outside the allowed folders/);
  assert.match(await fails("own", { path: ".git/config" }), /git's own/);
  const { readOnly, writes } = await tool("own").plan({ PATH: "link" });
  assert.deepEqual([readOnly, writes], [false, ["a"]]);

  await ok("read", { path: "a" });
  const { content, details } = await call("own", { path: "link" });
  assert.deepEqual(
    [content[0].text, details.loud, details.step, file("a")],
    ["Done\n[step 1: modified a]", true, 1, "A\n"],
  );
  await ok("undo", {});
  answer = () => "No";
  assert.match(await fails("own", { path: "a" }), /not approved.*No$/);
  answer = () => !appendFileSync(join(root, "a"), "mine\n");
  assert.match(await fails("own", { path: "a" }), /stale/);
  assert.match(await fails("own", { path: "a" }), /has changed since you read it/);
  assert.equal(file("a"), "a\nmine\n");
});

test("one without a plan, or that writes a folder, or that fails midway, is a step too", async (t) => {
  for (const plan of [
    undefined,
    () => ({ writes: ["out/"] }),
    () => ({ writes: ["out/x"] }),
    () => ({ command: "make" }),
  ]) {
    const run = (_, { cwd }) => {
      mkdirSync(join(cwd, "out"));
      writeFileSync(join(cwd, "out/x"), "x");
      throw new Error("It broke");
    };
    const { ok, fails, root } = await toolsFor(t, {}, { extra: [own({ plan, run })] });
    assert.equal(await fails("own", { path: "." }), "It broke\n[step 1: added out/x]");
    await ok("undo", {});
    assert.deepEqual(contents(root, { folders: true }), {});
  }
});

test("a folder that it writes is watched during the wait, and named if it is not held", async (t) => {
  let answer = () => !writeFileSync(join(root, "out/mine"), "mine");
  const run = (_, { writes: [folder] }) => writeFileSync(join(folder, "x"), "new");
  const extra = [own({ inputSchema: { type: "object" }, plan: ({ folder }) => ({ writes: [folder] }), run })];
  const { ok, fails, root } = await toolsFor(
    t,
    { ".gitignore": "gen/\n", "gen/x": "old", "out/x": "old" },
    { extra, approve: () => answer() },
  );
  assert.match(await fails("own", { folder: "out" }), /stale.*out has changed/);
  answer = () => true;
  assert.equal(await ok("own", { folder: "gen" }), "Done.\n[step 1: modified gen/x (not held)]");
});

test("a call counts as read-only only if that is said, or if it only reads files", async (t) => {
  for (const [parts, readOnly, hosts = []] of [
    [{}, false],
    [{ plan: () => ({}) }, false],
    [{ plan: () => ({ reads: ["a"], hosts: ["API.test:443"] }) }, false, ["api.test"]],
    [{ plan: () => ({ reads: ["a"], readOnly: false }) }, false],
    [{ plan: () => ({ reads: ["a"] }) }, true],
    [{ plan: () => ({ readOnly: true }) }, true],
    [{ readOnly: true }, true],
  ]) {
    const { tool, fork } = await toolsFor(t, {}, { extra: [own(parts)] });
    const plan = await tool("own").plan({ path: "a" });
    assert.deepEqual([plan.readOnly, plan.hosts], [readOnly, hosts]);
    assert.equal(fork({ readOnly: true }).tools.at(-1).name === "own", parts.readOnly === true);
  }
});

test("input is read kindly, and then has to fit the schema", async (t) => {
  const item = z.object({ id: z.number(), note: z.string().optional() });
  const shape = z.object({
    count: z.number().int().min(-5),
    isOn: z.boolean().default(true),
    name: z.string().nullable().optional(),
    kind: z.enum(["a", "b"]).optional(),
    items: z.array(item).optional(),
  });
  for (const target of ["draft-7", "draft-2020-12"]) {
    const inputSchema = z.toJSONSchema(shape, { io: "input", target });
    const { ok, fails } = await toolsFor(
      t,
      {},
      { extra: [own({ inputSchema, plan: () => ({}), run: (input) => JSON.stringify(input) })] },
    );
    for (const [given, meant] of [
      [
        { count: 0, is_on: false, name: "" },
        { count: 0, isOn: false, name: "" },
      ],
      [
        { COUNT: "-2", name: 7, kind: null, reason: "why not" },
        { count: -2, isOn: true, name: "7" },
      ],
      [
        { count: 1, name: null, items: '[{"id":"1","note":null}]' },
        { count: 1, isOn: true, name: null, items: [{ id: 1 }] },
      ],
    ]) {
      assert.deepEqual(JSON.parse(await ok("own", given)), meant);
    }
    for (const [given, message] of [
      [{}, /required property 'count'/],
      ['{"count":1,"name":12345678901234567890}', /name must be string/],
      [{ count: -6 }, /count must be >= -5/],
      [{ count: "many" }, /count must be integer/],
      [{ count: 1, kind: "c" }, /kind must be.*\["a","b"]/],
      [{ count: 1, items: [{}] }, /items\/0 must have required property 'id'/],
      [{ count: 1, knd: "a" }, /unknown input "knd" \(did you mean kind/],
    ]) {
      assert.match(await fails("own", given), message);
    }
  }
});

test("its result is cut to the limit and may have images, and its output is live", async (t) => {
  const image = { type: "image", data: "AAAA", mimeType: "image/png" };
  const results = {
    long: { content: [{ type: "text", text: "x\n".repeat(5000) }, image] },
    bad: { text: "x" },
    none: undefined,
  };
  const run = ({ path }, { onOutput }) => (onOutput("live"), results[path]);
  const { call, ok, fails } = await toolsFor(t, {}, { extra: [own({ readOnly: true, run })], maxOutputChars: 500 });
  const live = [];
  const { content } = await call("own", { path: "long" }, { onOutput: (text) => live.push(text) });
  assert.ok(content[0].text.length <= 500 && /characters cut/.test(content[0].text));
  assert.deepEqual([content[1], live], [image, ["live"]]);
  assert.match(await fails("own", { path: "bad" }), /the result/);
  assert.equal(await ok("own", { path: "none" }), "Done.");
});

test("its reads are confined, its patch is in the plan, and its progress reaches the host", async (t) => {
  let onProgress;
  const reported = new Promise((resolve) => (onProgress = resolve));
  async function run(_, { reads, onProgress }) {
    onProgress("Halfway");
    return `${(await reported).message} ${reads}`;
  }
  const plan = ({ path }) => ({ reads: [path], writes: ["out"], patch: "+new\n" });
  const { tool, ok, fails, root } = await toolsFor(t, {}, { extra: [own({ plan, run })] });
  assert.match(await fails("own", { path: "../a" }), /outside the allowed folders/);
  assert.equal((await tool("own").plan({ path: "a" })).patch, "+new\n");
  assert.equal(await ok("own", { path: "a" }, { onProgress }), `Halfway ${join(root, "a")}`);
});

test("a stop and a close do not wait for one that ignores them", async (t) => {
  for (const hook of ["plan", "run"]) {
    const controller = new AbortController();
    const never = () => (controller.abort(), new Promise(() => {}));
    const { fails, ok } = await toolsFor(t, {}, { extra: [own({ [hook]: never })] });
    assert.equal(await fails("own", { path: "a" }, { signal: controller.signal }), "Cancelled.");
    await ok("write", { path: "a", content: "" });
  }
});

test("it is planned after the calls before it, and may call its own set unless it holds the turn", async (t) => {
  const inner = async (name, input) => (await set.call(name, input)).content[0].text;
  const run = ({ path }) => (path === "read" ? inner("read", { path: "a" }) : inner("bash", { command: "echo inner" }));
  const plan = (_, { cwd }) => ({ reads: [readFileSync(join(cwd, "a"), "utf8")] });
  const set = await toolsFor(t, {}, { extra: [own({ run }), own({ name: "free", plan, run })] });
  const [, text] = await Promise.all([set.ok("write", { path: "a", content: "a" }), set.ok("free", { path: "bash" })]);
  assert.equal(text, "inner\n[exit 0]");
  assert.equal(await set.ok("own", { path: "read" }), "1\ta");
  assert.match(await set.ok("own", { path: "bash" }), /would wait for it forever/);
});

test("a bad definition is refused at once", () => {
  for (const [parts, code] of [
    [{ name: "two words" }, "ERR_INVALID_ARG_VALUE"],
    [{ run: undefined }, "ERR_INVALID_ARG_TYPE"],
    [{ execute() {} }, "ERR_INVALID_ARG_VALUE"],
    [{ inputSchema: { type: "string" } }, "ERR_INVALID_ARG_VALUE"],
    [{ inputSchema: z.object({ a: z.string() }) }, "ERR_INVALID_ARG_VALUE"],
    [{ inputSchema: { type: "object", properties: { a: { type: "text" } } } }, "ERR_INVALID_ARG_VALUE"],
  ]) {
    assert.throws(() => own(parts), { code });
  }
  const read = own({ name: "read" });
  assert.throws(() => createTools({ extra: [read] }), /two tools are named read/);
  assert.equal(createTools({ only: ["grep"], extra: [read] }).tool("read").description, "A test's.");
});
