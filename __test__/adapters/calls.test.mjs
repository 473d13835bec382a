// What a call carries through each SDK, seen in the requests that a scripted model gets.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { defineTool } from "agent-natives/tools";
import { noise } from "../support/pictures.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "../support/processes.mjs";
import { toolsFor } from "../support/tools.mjs";
import { HOSTS, NEEDS_NODE_22 } from "./support/hosts.mjs";
import { call, scriptedModel } from "./support/model.mjs";

const PICTURE = { type: "image", mimeType: "image/png", data: noise(4, 4).toString("base64") };

const giving = (name, result) =>
  defineTool({ name, description: name, inputSchema: { type: "object" }, readOnly: true, run: () => result });

for (const [name, { sdk, api, needs, run }] of Object.entries(HOSTS)) {
  describe(name, needs, () => {
    test("an image goes as an image, once", async (t) => {
      const set = await toolsFor(t, { "a.png": noise(40, 30), b: "text\n" });
      const model = await scriptedModel(t, [call("a", "read", { path: "a.png" }), call("b", "read", { path: "b" })]);
      await run({ set, url: model.url });
      const [{ text }, { data, mimeType }] = (await set.call("read", { path: "a.png" })).content;
      const [request, url] = [model.requests[1], `data:${mimeType};base64,${data}`];
      assert.equal(JSON.stringify(request).split(data).length, 2);
      assert.ok(model.result("a").text.startsWith(text));
      assert.deepEqual(model.result("b"), { id: "b", text: "1\ttext", isError: false, images: [] });
      if (api !== "chat") return assert.deepEqual(model.result("a").images, [url]);
      assert.equal(model.result("a").text, `${text}\n[Its images follow the results.]`);
      const roles = request.messages.map(({ role }) => role);
      assert.deepEqual(roles.slice(-4), ["assistant", "tool", "tool", "user"]);
      const [heading, image] = request.messages.at(-1).content;
      assert.deepEqual([heading.text, image.image_url.url], ["Output of tool call a, not from the user:", url]);
    });

    test("an error goes as an error, and details go to the host alone", async (t) => {
      const marked = giving("with-details", { content: "plain", details: { secret: "for-the-host", none: undefined } });
      const set = await toolsFor(t, {}, { extra: [marked] });
      const calls = [call("a", "bash", { command: "echo no; exit 3" }), call("b", "with-details", {})];
      const model = await scriptedModel(t, calls);
      const { details } = await run({ set, url: model.url });
      const [failed, plain] = [model.result("a"), model.result("b")];
      assert.deepEqual([failed.isError, plain.isError, plain.text], [true, false, "plain"]);
      assert.match(failed.text, /^no\n\[exit 3/);
      assert.deepEqual([details.a.exitCode, details.b], [3, { secret: "for-the-host" }]);
      assert.doesNotMatch(JSON.stringify(model.requests), /for-the-host|exitCode/);
    });

    test("an error's image is sent as one, or said to be missing", async (t) => {
      const failing = giving("shot", { content: [{ type: "text", text: "Broken" }, PICTURE], isError: true });
      const model = await scriptedModel(t, [call("a", "shot", {})]);
      await run({ set: await toolsFor(t, {}, { extra: [failing] }), url: model.url });
      const shown =
        sdk === "anthropic"
          ? { text: "Broken", images: [`data:image/png;base64,${PICTURE.data}`] }
          : { text: "Broken\n[Its images cannot be shown.]", images: [] };
      assert.deepEqual(model.result("a"), { id: "a", isError: true, ...shown });
    });

    test("input is read as the model typed it", async (t) => {
      const set = await toolsFor(t, { a: "x x\n" });
      const input = { file_path: "a", old_string: "x", new_string: "y", replace_all: "true", dry_run: null };
      const model = await scriptedModel(t, [call("a", "edit", input), call("b", "read", {})]);
      await run({ set, url: model.url });
      assert.equal(set.file("a"), "y y\n");
      assert.match(model.result("b").text, /^path is missing/);
    });

    test("output and progress come live with the call's id, and an abort ends the process", async (t) => {
      const [set, stop] = [await toolsFor(t), new AbortController()];
      const model = await scriptedModel(t, [call("a", "bash", { command: SLEEPER })]);
      const [heard, ended] = [{}, []];
      const listener = (kind) => (value, call) => {
        heard[kind] = { call, text: (heard[kind]?.text ?? "") + (value.message ?? value) };
        if (/pid=\d+\s/.test(heard.output?.text) && heard.progress) stop.abort();
      };
      const onResult = (result) => ended.push(result);
      const options = { onOutput: listener("output"), onProgress: listener("progress"), onResult };
      await run({ set, options, url: model.url, signal: stop.signal }).catch((error) => {
        if (!stop.signal.aborted) throw error;
      });
      const [pid] = pidsIn(heard.output.text);
      await eventually(() => !isAlive(pid) && ended.length > 0);
      assert.deepEqual([heard.output.call, heard.progress.call], Array(2).fill({ id: "a", tool: "bash" }));
      assert.deepEqual([ended[0].isError, model.requests.length], [true, 1]);
    });

    test("a listener that throws changes nothing", async (t) => {
      const model = await scriptedModel(t, [call("a", "bash", { command: "echo hi" })]);
      const options = { onOutput: assert.fail, onResult: async () => assert.fail() };
      await run({ set: await toolsFor(t), options, url: model.url });
      assert.deepEqual(model.result("a"), { id: "a", text: "hi\n[exit 0]", isError: false, images: [] });
    });

    test("the set's approve is asked", async (t) => {
      const set = await toolsFor(t, {}, { approve: ({ writes }) => writes[0] === "yes" || "Not that one." });
      const calls = ["yes", "no"].map((path) => call(path, "write", { path, content: "new" }));
      const model = await scriptedModel(t, calls);
      await run({ set, url: model.url });
      assert.deepEqual([set.file("yes"), set.file("no"), model.result("no").isError], ["new", undefined, true]);
      assert.match(model.result("no").text, /Not that one/);
    });

    // That API gives input as an object.
    if (api === "messages") return;
    test("input that is no JSON goes back to the model, and does not pause the run", async (t) => {
      const model = await scriptedModel(t, [call("a", "read", '{"path":')]);
      const { pending } = await run({ set: await toolsFor(t), url: model.url });
      assert.deepEqual(pending, []);
      assert.match(model.result("a").text, /JSON/);
    });
  });
}

test(
  "without its filter, Agents on Chat Completions tells the model of the missing image",
  NEEDS_NODE_22,
  async (t) => {
    const set = await toolsFor(t, {}, { extra: [giving("shot", { content: [PICTURE] })] });
    const model = await scriptedModel(t, [call("a", "shot", {})]);
    const settings = { callModelInputFilter: undefined };
    await HOSTS["Agents, Chat Completions, streamed"].run({ set, url: model.url, settings });
    assert.match(model.result("a").text, /If you see no image, this API has dropped it/);
    assert.ok(!JSON.stringify(model.requests).includes(PICTURE.data));
  },
);

for (const name of ["Anthropic", "AI SDK, Anthropic"]) {
  test(`${name}: an image without a text has no empty block beside it`, HOSTS[name].needs, async (t) => {
    const model = await scriptedModel(t, [call("a", "shot", {})]);
    await HOSTS[name].run({
      set: await toolsFor(t, {}, { extra: [giving("shot", { content: [PICTURE] })] }),
      url: model.url,
    });
    const [{ content }] = model.requests[1].messages.at(-1).content;
    assert.deepEqual(
      content.map(({ type }) => type),
      ["image"],
    );
  });
}
