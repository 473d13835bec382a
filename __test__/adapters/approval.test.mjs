// What runs is what was approved, in the SDKs that can pause a run.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { createTools, defineTool } from "agent-natives/tools";
import { host, write } from "../support/fixtures.mjs";
import { SANDBOXED } from "../support/sandboxed-tools.mjs";
import { toolsFor } from "../support/tools.mjs";
import { HOSTS, NEEDS_NODE_22 } from "./support/hosts.mjs";
import { call, FAILURE, scriptedModel } from "./support/model.mjs";

const forChanges = { needsApproval: (plan) => !plan.readOnly };
const edit = (id, path, old_text, new_text) => call(id, "edit", { path, old_text, new_text });
const EDIT = [edit("a", "file", "old", "new")];
const bash = (id, command) => call(id, "bash", { command });
const OVERWRITE = [call("a", "write", { path: "file", content: "new\n", overwrite: true })];
const WIDENING = call("w", "bash", { command: "touch made", allow: { hosts: ["a.test"] } });
const CONFINED = { sandbox: true, approve: () => true };

/** A set that knows nothing of what `set` has put up. */
function another(t, set) {
  const other = createTools({ cwd: set.root, checkpoints: false });
  t.after(() => other.close());
  return other;
}

/** Runs until the SDK pauses, or to the end. */
async function start(
  t,
  name,
  replies,
  { options = forChanges, files = { file: "old\n" }, extra, settings, tools } = {},
) {
  const { sdk, run } = HOSTS[name];
  const [set, model] = [await toolsFor(t, files, { extra, ...tools }), await scriptedModel(t, ...replies)];
  const { pendingPlan } = await import(`agent-natives/${sdk}`);
  const { pending, paused } = await run({ set, options, url: model.url, settings });
  const resume = (answers, other) => run({ set, options, url: model.url, settings, paused, answers, ...other });
  return { set, model, pending, paused, resume, planOf: (id) => pendingPlan(set, id) };
}

/** Approves "a" in a new process. */
async function resumeElsewhere(name, { set, model, paused }, plan) {
  const given = { name, cwd: set.root, checkpoints: join(set.home, "store"), url: model.url, paused, plan };
  const { code, stderr } = await host(
    `import { createTools } from "agent-natives/tools";
    import { HOSTS } from "./__test__/adapters/support/hosts.mjs";
    const { name, cwd, checkpoints, url, paused, plan } = JSON.parse(process.env.GIVEN);
    const set = createTools({ cwd, checkpoints });
    const options = { needsApproval: (plan) => !plan.readOnly, storedPlan: plan && (async (id) => ({ a: plan })[id]) };
    await HOSTS[name].run({ set, options, url, paused, answers: { a: true } });
    await set.close();`,
    { env: { GIVEN: JSON.stringify(given) } },
  );
  assert.equal(code, 0, stderr);
}

for (const name of [
  "AI SDK, Responses",
  "AI SDK, Anthropic, streamed",
  "Agents, Responses",
  "Agents, Chat Completions, streamed",
]) {
  describe(name, NEEDS_NODE_22, () => {
    test("a call waits with its plan, runs once granted, and only once", async (t) => {
      const asked = [];
      const options = { needsApproval: (plan, call) => (asked.push(call), !plan.readOnly) };
      const replies = [[call("r", "read", { path: "file" })], [call("a", "bash", { command: "echo more >> file" })]];
      const { set, model, pending, resume, planOf } = await start(t, name, replies, { options });
      assert.deepEqual([pending, planOf("a").command, planOf("r")], [["a"], "echo more >> file", undefined]);
      assert.deepEqual(asked, [
        { id: "r", tool: "read" },
        { id: "a", tool: "bash" },
      ]);
      assert.equal(set.file("file"), "old\n");
      await resume({ a: true });
      assert.deepEqual([set.file("file"), model.result("a").isError, planOf("a")], ["old\nmore\n", false, undefined]);
      await resume({ a: true });
      assert.deepEqual([set.file("file"), model.result("a").isError], ["old\nmore\n", false]);
    });

    test("an approval that is sent again after a provider's error gets the first result", async (t) => {
      for (const isStored of [false, true]) {
        const { set, model, resume, planOf } = await start(t, name, [[bash("a", "echo more | tee -a file")], FAILURE]);
        const plan = planOf("a");
        const options = { ...forChanges, storedPlan: isStored ? () => plan : undefined };
        await assert.rejects(resume({ a: true }, { options }), /Out of order/);
        const first = model.result("a");
        assert.match(first.text, /^more\n\[exit 0/);
        await resume({ a: true }, { options });
        assert.deepEqual([set.file("file"), model.result("a"), model.requests.length], ["old\nmore\n", first, 3]);
      }
    });

    test("an approval that is sent twice at once runs once", async (t) => {
      const { set, resume, planOf } = await start(t, name, [[bash("a", "echo more >> file")]]);
      const plan = planOf("a");
      const options = { ...forChanges, storedPlan: async () => plan };
      await Promise.all([resume({ a: true }, { options }), resume({ a: true }, { options })]);
      assert.equal(set.file("file"), "old\nmore\n");
    });

    test("a stored plan is not taken for another call with its id", async (t) => {
      const stored = await (await toolsFor(t)).tool("bash").plan({ command: "echo first" });
      const options = { ...forChanges, storedPlan: () => stored };
      const { planOf } = await start(t, name, [[bash("a", "echo second")]], { options });
      assert.equal(planOf("a").command, "echo second");
    });

    test("a call that overtakes one that waits for approval says so", async (t) => {
      const read = (id) => call(id, "read", { path: "file" });
      const options = { needsApproval: ({ writes }) => writes.length > 0 };
      const replies = [[read("before"), ...EDIT, read("after"), bash("cat", "cat file")], [read("later")]];
      const { model, resume } = await start(t, name, replies, { options });
      await resume({ a: true });
      const note = "\n[This ran before your earlier call of edit, which had no approval yet]";
      assert.deepEqual(
        ["before", "after", "cat", "later"].map((id) => model.result(id).text),
        ["1\told", `1\told${note}`, `old\n[exit 0]${note}`, "1\tnew"],
      );
    });

    test("a call with allow waits whatever needsApproval says, and needs approve too", SANDBOXED, async (t) => {
      const options = { needsApproval: () => false };
      const { set, pending, planOf, resume } = await start(t, name, [[WIDENING]], { options, tools: CONFINED });
      assert.deepEqual([pending, planOf("w").allow.hosts, set.file("made")], [["w"], ["a.test"], undefined]);
      await resume({ w: true });
      assert.equal(set.file("made"), "");
      const other = await start(t, name, [[WIDENING]], { tools: { sandbox: true } });
      assert.deepEqual([other.pending, /Only the user/.test(other.model.result("w").text)], [[], true]);
    });

    test("a denied call does not run", async (t) => {
      const { set, model, resume, planOf } = await start(t, name, [EDIT]);
      assert.match(planOf("a").patch, /^-old\n\+new$/m);
      await resume({ a: false });
      assert.equal(set.file("file"), "old\n");
      assert.match(model.result("a").text, /denied|not approved/);
    });

    test("a call whose file has changed during the wait does not run", async (t) => {
      const { set, model, resume } = await start(t, name, [EDIT]);
      write(set.root, { file: "old\ntheirs\n" });
      await resume({ a: true });
      assert.deepEqual([set.file("file"), model.result("a").isError], ["old\ntheirs\n", true]);
      assert.match(model.result("a").text, /stale.*file has changed/);
    });

    test("what the host does to a plan does not change what runs", async (t) => {
      const options = { needsApproval: (plan) => delete plan.patch };
      const { set, resume, planOf } = await start(t, name, [EDIT], { options });
      planOf("a").writes.pop();
      await resume({ a: true });
      assert.equal(set.file("file"), "new\n");
    });

    test("calls that were planned together run in their order, if none needs approval", async (t) => {
      const calls = [
        call("a", "write", { path: "made", content: "one\n" }),
        edit("b", "made", "one", "two"),
        edit("c", "made", "two", "three"),
        call("d", "bash", { command: "cat made" }),
      ];
      const { model, pending } = await start(t, name, [calls], { options: { needsApproval: () => false } });
      assert.deepEqual([pending, model.results().filter(({ isError }) => isError)], [[], []]);
      assert.equal(model.result("d").text, "three\n[exit 0]");
    });

    test("a call that has come to need approval does not run unasked", async (t) => {
      // The edit is planned while its text is not there, as the first call waits for that.
      let planned;
      const hasPlanned = new Promise((resolve) => (planned = resolve));
      const run = async (_, { cwd }) => (await hasPlanned, write(cwd, { file: "one\n" }), "Made");
      const extra = [defineTool({ name: "make", description: "Makes a file", inputSchema: { type: "object" }, run })];
      const needsApproval = ({ tool, patch }) => (tool === "edit" && planned(), patch !== undefined);
      const calls = [call("a", "make", {}), edit("b", "file", "one", "two")];
      const { set, model, pending } = await start(t, name, [calls], { options: { needsApproval }, extra });
      assert.deepEqual([pending, set.file("file"), model.result("b").isError], [[], "one\n", true]);
      assert.match(model.result("b").text, /has not been approved\. Repeat it/);
    });

    test("a call that could not be planned at first is judged when it can be", async (t) => {
      for (const isNeeded of [true, false]) {
        let [plans, runs] = [0, 0];
        const plan = () => (plans++ === 0 ? assert.fail("Not yet") : { command: "deploy" });
        const tool = { name: "deploy", description: "Deploys", inputSchema: { type: "object" } };
        const extra = [defineTool({ ...tool, plan, run: () => `Run ${++runs}` })];
        const options = { needsApproval: () => isNeeded };
        const { model } = await start(t, name, [[call("a", "deploy", {})]], { options, extra });
        assert.deepEqual([runs, model.result("a").isError], [isNeeded ? 0 : 1, isNeeded]);
      }
    });

    test("input that has no plan gets the tool's own error", async (t) => {
      const { set, model, pending } = await start(t, name, [[call("a", "write", { content: "" })]]);
      assert.deepEqual([pending, model.result("a").isError], [[], true]);
      assert.equal(model.result("a").text, await set.fails("write", { content: "" }));
    });

    test("two approved edits of one file both run", async (t) => {
      const calls = [edit("a", "file", "top", "1\n2"), edit("b", "file", "bottom", "3")];
      const { set, resume } = await start(t, name, [calls], { files: { file: `top\n${".\n".repeat(9)}bottom\n` } });
      await resume({ a: true, b: true });
      assert.equal(set.file("file"), `1\n2\n${".\n".repeat(9)}3\n`);
    });

    test("a needsApproval that throws, or gives no answer, lets nothing run", async (t) => {
      const [set, model] = [await toolsFor(t, { file: "old\n" }), await scriptedModel(t, EDIT, EDIT)];
      const runWith = (needsApproval) => HOSTS[name].run({ set, options: { needsApproval }, url: model.url });
      await assert.rejects(
        runWith(() => assert.fail("A broken rule")),
        /A broken rule/,
      );
      assert.deepEqual([(await runWith(() => {})).pending, set.file("file")], [["a"], "old\n"]);
    });

    test("a needsApproval that throws about a changed plan lets nothing run", async (t) => {
      const [set, model] = [await toolsFor(t, { file: "old\n" }), await scriptedModel(t, EDIT)];
      const answers = [() => (write(set.root, { file: "old\ntheirs\n" }), false), () => assert.fail("A broken rule")];
      await HOSTS[name].run({ set, options: { needsApproval: () => answers.shift()() }, url: model.url });
      assert.deepEqual([set.file("file"), model.result("a").text], ["old\ntheirs\n", "A broken rule"]);
    });

    test("a set that has not seen the plan does not run the call", async (t) => {
      const { set, model, resume } = await start(t, name, [EDIT]);
      await resume({ a: true }, { set: another(t, set) });
      assert.equal(set.file("file"), "old\n");
      assert.match(model.result("a").text, /is lost.*Do not repeat it.*storedPlan/);
    });

    if (name.endsWith("streamed")) return;
    test("another process runs the stored plan, and nothing else", async (t) => {
      const run = await start(t, name, [EDIT]);
      await resumeElsewhere(name, run);
      assert.equal(run.set.file("file"), "old\n");
      await resumeElsewhere(name, run, run.planOf("a"));
      assert.equal(run.set.file("file"), "new\n");
      write(run.set.root, { file: "old\ntheirs\n" });
      await resumeElsewhere(name, run, run.planOf("a"));
      assert.equal(run.set.file("file"), "old\ntheirs\n");
    });
  });
}

describe("AI SDK", NEEDS_NODE_22, () => {
  test("toolApproval cannot wave through a call that needs approval", async (t) => {
    const settings = { toolApproval: () => "not-applicable" };
    const { set, model } = await start(t, "AI SDK, Responses", [EDIT], { settings });
    assert.deepEqual([set.file("file"), model.result("a").isError], ["old\n", true]);
    assert.match(model.result("a").text, /toolApproval.*Do not repeat it/);
  });

  for (const name of ["AI SDK, Responses", "AI SDK, Anthropic, streamed"]) {
    const settings = { toolApproval: { write: "user-approval" } };
    for (const [rule, options] of Object.entries({ no: {}, a: forChanges, "a lax": { needsApproval: () => false } })) {
      test(`${name}: toolApproval with ${rule} needsApproval runs the plan that was shown, or nothing`, async (t) => {
        for (const isChanged of [false, true]) {
          const replies = [[...OVERWRITE, call("r", "read", { path: "file" })]];
          const { set, model, resume, planOf } = await start(t, name, replies, { options, settings });
          assert.match(planOf("a").patch, /^-old\n\+new$/m);
          if (isChanged) write(set.root, { file: "theirs\n" });
          await resume({ a: true });
          assert.deepEqual(
            [set.file("file"), model.result("a").isError],
            [isChanged ? "theirs\n" : "new\n", isChanged],
          );
          assert.match(model.result("r").text, /before your earlier call of write/);
        }
      });
    }

    test(`${name}: toolApproval goes on in another set only with storedPlan`, async (t) => {
      const { set, model, resume, planOf } = await start(t, name, [OVERWRITE], { options: {}, settings });
      await resume({ a: true }, { set: another(t, set) });
      assert.deepEqual([set.file("file"), /storedPlan/.test(model.result("a").text)], ["old\n", true]);
      await resume({ a: true }, { set: another(t, set), options: { storedPlan: planOf } });
      assert.equal(set.file("file"), "new\n");
    });
  }

  test("a call that comes again with its id and its input runs again", async (t) => {
    const calls = [bash("a", "echo more >> file")];
    const { set, resume } = await start(t, "AI SDK, Chat Completions", [calls, calls]);
    await resume({ a: true }, await resume({ a: true }));
    assert.equal(set.file("file"), "old\nmore\nmore\n");
  });

  test("a result outlasts another call with its id", async (t) => {
    const replies = [[bash("a", "echo more >> file")], [call("a", "read", { path: "file" })], FAILURE];
    const { set, model, resume } = await start(t, "AI SDK, Chat Completions", replies);
    await assert.rejects(resume({ a: true }), /Out of order/);
    await resume({ a: true });
    assert.deepEqual([set.file("file"), model.result("a").isError], ["old\nmore\n", false]);
  });

  test("a call is known with its input's keys in another order", async (t) => {
    const { set, paused, resume } = await start(t, "AI SDK, Responses", [EDIT]);
    const reverse = (key, value) => (key === "input" ? Object.fromEntries(Object.entries(value).reverse()) : value);
    await resume({ a: true }, { paused: JSON.stringify(JSON.parse(paused, reverse)) });
    assert.equal(set.file("file"), "new\n");
  });

  test("an id that comes again with other input gets a plan of its own", async (t) => {
    const replies = [EDIT, [edit("a", "file", "old", "other")]];
    const { resume, planOf } = await start(t, "AI SDK, Chat Completions", replies);
    assert.deepEqual((await resume({ a: false })).pending, ["a"]);
    assert.match(planOf("a").patch, /^\+other$/m);
  });

  test("the oldest plans are dropped, by their number and by their size", async (t) => {
    const [set, { forAiSdk, pendingPlan }] = [await toolsFor(t), await import("agent-natives/ai-sdk")];
    const { bash } = forAiSdk(set, forChanges);
    const ask = (toolCallId, command) => bash.needsApproval({ command }, { toolCallId, messages: [] });
    const kept = (...ids) => ids.filter((id) => pendingPlan(set, id));
    for (let id = 0; id <= 1000; id++) await ask(String(id), "true");
    assert.deepEqual(kept("0", "1", "1000"), ["1", "1000"]);
    for (const id of ["x", "y"]) await ask(id, `: ${id.repeat(9_000_000)}`);
    assert.deepEqual(kept("1000", "x", "y"), ["y"]);
  });
});

describe("Agents", NEEDS_NODE_22, () => {
  const name = "Agents, Responses";

  test("a call that is put up again keeps the plan that the user has seen", async (t) => {
    const calls = [call("other", "write", { path: "other", content: "" }), ...EDIT];
    const { set, resume, planOf } = await start(t, name, [calls]);
    const seen = planOf("a");
    write(set.root, { file: "old\ntheirs\n" });
    const { pending, paused } = await resume({ other: true });
    assert.deepEqual([pending, planOf("a"), set.file("other")], [["a"], seen, ""]);
    await resume({ a: true }, { paused });
    assert.equal(set.file("file"), "old\ntheirs\n");
  });

  test("alwaysApprove covers the tool's later calls, and no other tool's", async (t) => {
    const replies = [EDIT, [edit("b", "file", "new", "newer")], [call("c", "bash", { command: "rm file" })]];
    const { set, resume } = await start(t, name, replies);
    assert.deepEqual([(await resume({ a: "always" })).pending, set.file("file")], [["c"], "newer\n"]);
  });

  test("alwaysApprove does not cover allow", SANDBOXED, async (t) => {
    const { set, model, resume } = await start(t, name, [[bash("a", "true")], [WIDENING]], { tools: CONFINED });
    await resume({ a: "always" });
    assert.deepEqual([set.file("made"), /nobody is asked/.test(model.result("w").text)], [undefined, true]);
  });

  test("alwaysApprove does not cover a call whose plan is lost", async (t) => {
    const { set, model, resume } = await start(t, name, [OVERWRITE]);
    write(set.root, { file: "theirs\n" });
    await resume({ a: "always" }, { set: another(t, set) });
    assert.deepEqual([set.file("file"), /storedPlan/.test(model.result("a").text)], ["theirs\n", true]);
  });

  test("input that is no object gets the tool's own error, and no pause", async (t) => {
    for (const input of ["null", "[]", '"echo hi"']) {
      const { set, model, pending } = await start(t, name, [[call("a", "write", input)]]);
      assert.deepEqual([pending, model.result("a").text], [[], await set.fails("write", JSON.parse(input))]);
    }
  });

  test("input that is encoded twice has a plan, and runs once approved", async (t) => {
    const input = JSON.stringify(JSON.stringify({ command: "echo hi" }));
    const { model, resume, planOf } = await start(t, name, [[call("a", "bash", input)]]);
    assert.equal(planOf("a").command, "echo hi");
    await resume({ a: true });
    assert.equal(model.result("a").text, "hi\n[exit 0]");
  });

  test("input that is no JSON pauses with no plan, and is an error once approved", async (t) => {
    const { model, pending, resume, planOf } = await start(t, name, [[call("a", "bash", '{"command":')]]);
    assert.deepEqual([pending, planOf("a")], [["a"], undefined]);
    await resume({ a: true });
    assert.match(model.result("a").text, /valid JSON/);
  });

  test("alwaysApprove does not cover a change to the call that was shown", async (t) => {
    const { set, resume } = await start(t, name, [EDIT]);
    write(set.root, { file: "old\ntheirs\n" });
    await resume({ a: "always" });
    assert.equal(set.file("file"), "old\ntheirs\n");
  });
});
