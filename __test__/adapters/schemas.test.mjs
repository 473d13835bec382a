// The schemas that go over the wire.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Ajv } from "ajv";
import { defineTool } from "agent-natives/tools";
import { toolsFor } from "../support/tools.mjs";
import { HOSTS } from "./support/hosts.mjs";
import { call, scriptedModel } from "./support/model.mjs";
import { checkForAnthropic, checkForOpenAi } from "./support/strict-rules.mjs";

const text = { type: "string" };
const objectOf = (properties, ...required) => ({ type: "object", properties, required });
const echoing = (name, inputSchema) =>
  defineTool({ name, description: name, inputSchema, run: (input) => JSON.stringify(input) });
const strictNames = (tools) => tools.filter(({ strict }) => strict).map(({ name }) => name);

async function send(t, name, options, settings, ...replies) {
  const [set, model] = [await toolsFor(t, { a: "text\n" }, settings), await scriptedModel(t, ...replies)];
  await HOSTS[name].run({ set, options, url: model.url });
  return { set, model, tools: model.tools() };
}

const ISSUE = {
  $schema: "http://json-schema.org/draft-07/schema#",
  ...objectOf(
    {
      title: { ...text, description: "One line", maxLength: 80 },
      owner: { $ref: "#/$defs/person", description: "Who has it" },
      labels: { type: "array", minItems: 2, items: objectOf({ name: text, tone: { enum: ["red", "blue"] } }, "name") },
      due: { oneOf: [{ type: "integer", minimum: 1 }, objectOf({ day: text, zone: text }, "day")] },
      kind: { const: "bug" },
    },
    "title",
  ),
  $defs: { person: objectOf({ name: { ...text, pattern: "^(?!root)" }, mail: { ...text, format: "email" } }, "name") },
};

const NEVER_STRICT = {
  map: objectOf({ env: { type: "object", additionalProperties: text } }),
  anyObject: objectOf({ data: { type: "object" } }),
  anyValue: objectOf({ data: {} }),
  anyList: objectOf({ list: { type: "array" } }),
  open: { ...objectOf({ a: text }), additionalProperties: true },
  negated: objectOf({ a: { ...text, not: { const: "" } } }),
  eitherInput: { ...objectOf({ a: text, b: text }), anyOf: [{ required: ["a"] }, { required: ["b"] }] },
  objectInEnum: objectOf({ a: { enum: [{ b: 1 }] } }),
  recursive: {
    ...objectOf({ tree: { $ref: "#/$defs/tree" } }),
    $defs: { tree: objectOf({ left: { $ref: "#/$defs/tree" }, right: { $ref: "#/$defs/tree" } }) },
  },
};

const OPENAI = {
  "Agents, Responses": {},
  "Agents, Chat Completions, streamed": {},
  "AI SDK, Responses": { strict: "openai" },
};
const ANTHROPIC = { Anthropic: { strict: true }, "AI SDK, Anthropic": { strict: "anthropic" } };

for (const [name, { sdk, needs }] of Object.entries(HOSTS)) {
  test(`${name}: tools that are not strict have their own schemas`, needs, async (t) => {
    const options = sdk === "openai-agents" ? { strict: false } : {};
    const { set, tools } = await send(t, name, options, { extra: [echoing("map", NEVER_STRICT.map)] });
    assert.deepEqual(
      tools.map(({ name, schema, strict = false }) => [name, schema, strict]),
      set.tools.map(({ name, inputSchema }) => [name, inputSchema, false]),
    );
  });
}

for (const [name, options] of Object.entries({ ...OPENAI, ...ANTHROPIC })) {
  test(`${name}: a schema that cannot be strict goes as it is`, HOSTS[name].needs, async (t) => {
    const extra = Object.entries({ ...NEVER_STRICT, none: { type: "object" } }).map((entry) => echoing(...entry));
    const { set, tools } = await send(t, name, options, { only: [], extra });
    assert.deepEqual(strictNames(tools), ["none"]);
    for (const { name, schema } of tools.slice(0, -1)) assert.deepEqual(schema, set.tool(name).inputSchema);
  });
}

for (const [name, options] of Object.entries(OPENAI)) {
  describe(`${name}, strict`, HOSTS[name].needs, () => {
    test("all our tools are strict, and take null for each optional input alone", async (t) => {
      const { set, tools } = await send(t, name, options);
      checkForOpenAi(tools);
      assert.deepEqual(
        strictNames(tools),
        set.tools.map(({ name }) => name),
      );
      for (const { name, schema } of tools) {
        const refusing = schema.required.filter((key) => !new Ajv().validate(schema.properties[key], null));
        assert.deepEqual(refusing, set.tool(name).inputSchema.required);
      }
    });

    test("null in a nested schema means not given", async (t) => {
      const input = {
        ...{ title: "A", owner: { name: "B", mail: null }, due: { day: "C", zone: null }, kind: null },
        labels: [
          { name: "D", tone: null },
          { name: "E", tone: "red" },
        ],
      };
      const settings = { only: [], extra: [echoing("issue", ISSUE)] };
      const { model, tools } = await send(t, name, options, settings, [call("a", "issue", input)]);
      checkForOpenAi(tools);
      const [{ schema, strict }] = tools;
      assert.deepEqual([strict, new Ajv({ validateFormats: false }).validate(schema, input)], [true, true]);
      assert.equal(
        model.result("a").text,
        JSON.stringify(input, (_, value) => value ?? undefined),
      );
      assert.deepEqual(schema.properties.title, { ...text, description: "One line (maxLength: 80)" });
      assert.deepEqual(schema.properties.owner.properties.name, { ...text, description: '(pattern: "^(?!root)")' });
    });

    test("a schema past a limit, or where null is a value that may be left out, is not strict", async (t) => {
      const nest = (levels) => objectOf({ a: levels > 1 ? nest(levels - 1) : text }, "a");
      const choice = (length) => objectOf({ a: { enum: Array.from({ length }, (_, index) => index) } }, "a");
      const nullable = { a: { type: ["string", "null"] } };
      const fitting = { deep: nest(10), wide: choice(1000), nullable: objectOf(nullable, "a") };
      const others = { deeper: nest(11), wider: choice(1001), optional: objectOf(nullable) };
      const extra = Object.entries({ ...fitting, ...others }).map((entry) => echoing(...entry));
      assert.deepEqual(strictNames((await send(t, name, options, { only: [], extra })).tools), Object.keys(fitting));
    });
  });
}

for (const [name, options] of Object.entries(ANTHROPIC)) {
  describe(`${name}, strict`, HOSTS[name].needs, () => {
    test("as many of our tools are strict as fit, and the file tools and bash are among them", async (t) => {
      const { set, tools } = await send(t, name, options);
      checkForAnthropic(tools);
      assert.equal(tools.length, set.tools.length);
      for (const name of ["write", "edit", "apply_patch", "replace", "bash"])
        assert.ok(strictNames(tools).includes(name));
    });

    test("a constraint that the subset lacks goes into words, and the tool still holds to it", async (t) => {
      const [settings, input] = [
        { only: [], extra: [echoing("issue", ISSUE)] },
        { title: "A", labels: [] },
      ];
      const { model, tools } = await send(t, name, options, settings, [call("a", "issue", input)]);
      checkForAnthropic(tools);
      const [{ schema, strict }] = tools;
      assert.deepEqual(
        [strict, schema.required, schema.properties.labels.description],
        [true, ["title"], "(minItems: 2)"],
      );
      assert.match(model.result("a").text, /fewer than 2/);
    });

    test("the limits on tools and on unions hold for the whole request", async (t) => {
      for (const [a, most] of [
        [text, 20],
        [{ type: ["string", "number"] }, 16],
      ]) {
        const extra = Array.from({ length: 21 }, (_, index) => echoing(`tool${index}`, objectOf({ a }, "a")));
        assert.equal(strictNames((await send(t, name, options, { only: [], extra })).tools).length, most);
      }
    });
  });
}
