import assert from "node:assert/strict";
import { join } from "node:path";
import { outline } from "agent-natives";
import { tree } from "../../support/fixtures.mjs";

/** The outline of a file with that name and text. A line break at the start of the text is dropped. */
export const outlineOf = (t, name, text, options) =>
  outline(join(tree(t, { [name]: text.replace(/^\n/, "") }), name), options);

/** A line for each symbol: `kind container.name start-end | signature`, with `?` after the kind of a declaration. */
export function listing(symbols, indent = "") {
  return symbols.flatMap(({ kind, isDeclaration, container, name, startLine, endLine, signature, children }) => [
    `${indent}${kind}${isDeclaration ? "?" : ""} ${container ? `${container}.` : ""}${name} ${startLine}-${endLine} | ${signature}`,
    ...listing(children, `${indent}  `),
  ]);
}

export async function assertOutline(t, name, text, expected, { mayBeIncomplete = false } = {}) {
  const result = await outlineOf(t, name, text);
  assert.deepEqual(listing(result.symbols), expected.split("\n").filter(Boolean));
  assert.equal(result.mayBeIncomplete, mayBeIncomplete);
}
