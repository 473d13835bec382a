// The three entries as a user's program meets them: their options, their types, and Bun.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bun, host, packageRoot, tree } from "../support/fixtures.mjs";
import { toolsFor } from "../support/tools.mjs";
import { NEEDS_NODE_22 } from "./support/hosts.mjs";
import { call, scriptedModel } from "./support/model.mjs";

const ADAPTERS = { "ai-sdk": "forAiSdk", "openai-agents": "forOpenAiAgents", anthropic: "forAnthropic" };

for (const [entry, name] of Object.entries(ADAPTERS)) {
  test(`${name} refuses what it does not take`, entry === "anthropic" ? {} : NEEDS_NODE_22, async (t) => {
    const [set, { [name]: adapt }] = [await toolsFor(t), await import(`agent-natives/${entry}`)];
    const refused = (message) => ({ code: "ERR_INVALID_ARG_VALUE", message });
    assert.throws(() => adapt(set, { onoutput() {} }), refused(/Did you mean "onOutput"/));
    assert.throws(() => adapt(set, { strict: 1 }), { code: "ERR_INVALID_ARG_TYPE" });
    assert.throws(() => adapt(set.tools), { code: "ERR_INVALID_ARG_TYPE", message: /a set from createTools/ });
    if (entry === "anthropic")
      assert.throws(() => adapt(set, { needsApproval() {} }), refused(/approve to createTools/));
    else if (entry === "openai-agents")
      assert.throws(() => adapt(set, { storedPlan() {} }), refused(/needs needsApproval/));
    assert.equal(Object.keys(adapt(set, null)).length, set.tools.length);
  });
}

test("the AI SDK's adapter can be required, as the SDK can", NEEDS_NODE_22, () => {
  const source = 'typeof require("agent-natives/ai-sdk").forAiSdk';
  assert.equal(
    spawnSync(process.execPath, ["-p", source], { cwd: packageRoot, encoding: "utf8" }).stdout,
    "function\n",
  );
});

for (const name of ["AI SDK, Anthropic", "Agents, Responses", "Anthropic"]) {
  test(`${name} works in Bun`, async (t) => {
    const model = await scriptedModel(t, [call("a", "read", { path: "a" }), call("b", "read", { path: "b" })]);
    const { code, stderr } = await host(
      `import { createTools } from "agent-natives/tools";
      import { HOSTS } from "./__test__/adapters/support/hosts.mjs";
      await using set = createTools({ cwd: process.env.FOLDER, readOnly: true });
      await HOSTS[${JSON.stringify(name)}].run({ set, url: "${model.url}" });`,
      { runtime: bun, env: { FOLDER: tree(t, { a: "text\n" }) } },
    );
    assert.equal(code, 0, stderr);
    assert.deepEqual([model.result("a").text, model.result("b").isError], ["1\ttext", true]);
  });
}

const PROGRAM = `
  import { createOpenAI } from "@ai-sdk/openai";
  import Anthropic from "@anthropic-ai/sdk";
  import { Agent, run } from "@openai/agents";
  import { generateText, streamText, ToolLoopAgent } from "ai";
  import { forAiSdk, pendingPlan, withToolImages, type AdapterCall } from "agent-natives/ai-sdk";
  import { forAnthropic } from "agent-natives/anthropic";
  import { forOpenAiAgents, moveToolImages } from "agent-natives/openai-agents";
  import { createTools, type ToolPlan } from "agent-natives/tools";

  const set = createTools();
  const plans = new Map<string, ToolPlan>();
  const onOutput = (text: string, call: AdapterCall) => console.log(call.id, text);

  export async function main(): Promise<[number | undefined, string | undefined]> {
    const model = withToolImages(createOpenAI().chat("model"));
    const tools = forAiSdk(set, { needsApproval: (plan) => !plan.readOnly, storedPlan: (id) => plans.get(id), strict: null });
    const { staticToolResults } = await generateText({ model, tools, prompt: "" });
    streamText({ model, tools: { ...tools }, prompt: "" });
    new ToolLoopAgent({ model, tools });
    // @ts-expect-error The output has a type.
    void staticToolResults[0]?.output.exitCode;

    const agent = new Agent<{ user: string }>({ name: "", tools: forOpenAiAgents(set, { onOutput }) });
    await run(agent, "", { context: { user: "" }, callModelInputFilter: moveToolImages });
    new Agent({ name: "", tools: forOpenAiAgents(set, { needsApproval: async ({ writes }) => writes.length > 0 }) });
    // @ts-expect-error Its strict is a boolean.
    forOpenAiAgents(set, { strict: "openai" });

    await new Anthropic().beta.messages.toolRunner({ model: "", max_tokens: 1, messages: [], tools: forAnthropic(set) });
    // @ts-expect-error The runner cannot pause.
    forAnthropic(set, { needsApproval: () => true });
    // @ts-expect-error The tools have a type.
    void forAnthropic(set)[0]?.execute;
    return [staticToolResults[0]?.output.details.exitCode, pendingPlan(set, "id")?.patch];
  }`;

test("a strict program agrees with the SDKs' types, as an ES module and as CommonJS", (t) => {
  const cwd = tree(t, { "module.mts": PROGRAM, "common.cts": PROGRAM, "node_modules/": "" });
  symlinkSync(packageRoot, join(cwd, "node_modules/agent-natives"), "junction");
  for (const name of ["ai", "@ai-sdk", "@anthropic-ai", "@openai", "@types"]) {
    symlinkSync(join(packageRoot, "node_modules", name), join(cwd, "node_modules", name), "junction");
  }
  const flags = "--noEmit --strict --exactOptionalPropertyTypes --target esnext --module nodenext --types node";
  const args = [join(packageRoot, "node_modules/typescript/bin/tsc"), ...flags.split(" "), "module.mts", "common.cts"];
  // Without `skipLibCheck`, so that our typings are checked too. The SDKs' own are not ours to mend.
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  const errors = stdout.split(/\n(?=\S)/).filter((error) => error && !/^[^(]*node_modules\//.test(error));
  assert.deepEqual([errors, stderr], [[], ""]);
});
