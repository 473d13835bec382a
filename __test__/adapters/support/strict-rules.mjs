// The rules that the providers publish for strict tools, as assertions on a request's tools.
import assert from "node:assert/strict";

const SHAPE = ["type", "description", "enum", "anyOf", "items", "properties", "required", "additionalProperties"];
const NUMBERS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

const nodesOf = (schema) => [
  schema,
  ...[...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), schema.items ?? []].flat().flatMap(nodesOf),
];

function checkNode(node, keywords) {
  for (const keyword of Object.keys(node)) assert.ok([...SHAPE, ...keywords].includes(keyword), keyword);
  assert.notEqual("type" in node, "anyOf" in node);
  if ([node.type].flat().includes("object")) assert.equal(node.additionalProperties, false);
}

const strictNodes = (tools) => tools.filter(({ strict }) => strict).flatMap(({ schema }) => nodesOf(schema));

export function checkForOpenAi(tools) {
  for (const node of strictNodes(tools)) {
    checkNode(node, [...NUMBERS, "pattern", "format", "minItems", "maxItems"]);
    if (node.properties) assert.deepEqual(node.required, Object.keys(node.properties));
  }
}

export function checkForAnthropic(tools) {
  const nodes = strictNodes(tools);
  for (const node of nodes) checkNode(node, ["pattern", "format", "minItems", "default"]);
  const optionals = nodes.flatMap(({ properties = {}, required }) =>
    Object.keys(properties).filter((name) => !required.includes(name)),
  );
  assert.ok(nodes.every(({ minItems = 0 }) => minItems <= 1));
  assert.ok(tools.filter(({ strict }) => strict).length <= 20);
  assert.ok(optionals.length <= 24);
  assert.ok(nodes.filter(({ type, anyOf }) => anyOf || Array.isArray(type)).length <= 16);
}
