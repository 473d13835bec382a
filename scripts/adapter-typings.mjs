// Writes each adapter's typings as one file at the root, from those that `tsc` has emitted.
// A merging tool would copy in all the tools' types, which these import from `tools.d.ts`.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";

const EMITTED = "target/typings/adapters";

/** By entry, the files to write. An SDK's types may differ between `import` and `require`. */
const TYPINGS = {
  "ai-sdk.mjs": ["ai-sdk.d.mts"],
  "anthropic.js": ["anthropic.d.ts", "anthropic.d.mts"],
  "openai-agents.js": ["openai-agents.d.ts", "openai-agents.d.mts"],
};

/**
 * The module's declarations, or those in `wanted`, with what they take from other modules of the adapters.
 * @param {string} module @param {{ imports: Map<string, Set<string>>, declarations: Set<string> }} found @param {string[]} [wanted]
 */
function collect(module, found, wanted) {
  const path = module.replace(/\.(m?)js$/, ".d.$1ts");
  const { statements } = ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  const declarations = statements
    .filter((node) => ts.isInterfaceDeclaration(node) || ts.isFunctionDeclaration(node))
    .filter(({ name }) => wanted?.includes(name?.text ?? "") ?? true)
    .map((node) => node.getFullText().trim());
  for (const node of statements) {
    if (!ts.isImportDeclaration(node) && !ts.isExportDeclaration(node)) continue;
    const from = node.moduleSpecifier?.getText().slice(1, -1);
    const bindings = ts.isImportDeclaration(node) ? node.importClause?.namedBindings : node.exportClause;
    if (!from || !bindings || !("elements" in bindings)) continue;
    const isUsed = (/** @type {string} */ name) => declarations.some((text) => new RegExp(`\\b${name}\\b`).test(text));
    const elements = [...bindings.elements].filter(({ name }) => ts.isExportDeclaration(node) || isUsed(name.text));
    const names = elements.map((element) => element.getText().replace(/^type /, ""));
    const source = from.endsWith("/tools/types.js") ? "./tools.js" : from;
    if (names.length === 0) continue;
    if (source === from && from.startsWith(".")) collect(join(dirname(path), from), found, names);
    else found.imports.set(source, new Set([...(found.imports.get(source) ?? []), ...names]));
  }
  for (const text of declarations) found.declarations.add(text);
}

/** @returns {string[]} the files that it has written */
export function writeAdapterTypings() {
  return Object.entries(TYPINGS).flatMap(([entry, files]) => {
    const found = { imports: new Map(), declarations: new Set() };
    collect(join(EMITTED, entry), found);
    const imports = [...found.imports].map(
      ([from, names]) => `import type { ${[...names].join(", ")} } from "${from}";`,
    );
    for (const file of files) writeFileSync(file, `${[...imports, ...found.declarations].join("\n")}\n`);
    return files;
  });
}
