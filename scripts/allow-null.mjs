// `checkOptions` drops `null` and `undefined` before any code sees them, so the source's types leave them out.
// This adds them to the published typings.
import { readFileSync, writeFileSync } from "node:fs";
import ts from "typescript";

/** What a caller passes: the interfaces that are named so or are a parameter's type, and those that they extend.
 * @param {ts.SourceFile} file */
function inputInterfaces(file) {
  const all = file.statements.filter(ts.isInterfaceDeclaration);
  const names = new Set(all.map(({ name }) => name.text).filter((name) => name.endsWith("Options")));
  for (const { parameters } of signatures(file)) {
    for (const { type } of parameters) {
      for (const member of type?.getText().split(" | ") ?? []) names.add(member.replace(/^readonly |\[\]$/g, ""));
    }
  }
  for (const name of names) {
    const bases = all.find((node) => node.name.text === name)?.heritageClauses?.[0]?.types ?? [];
    for (const base of bases) names.add(base.expression.getText());
  }
  return all.filter(({ name }) => names.has(name.text));
}

/** @param {ts.SourceFile} file @returns {ts.SignatureDeclaration[]} */
function signatures(file) {
  return file.statements
    .flatMap(
      (node) =>
        /** @type {readonly ts.Node[]} */ (
          ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node) ? node.members : [node]
        ),
    )
    .filter(ts.isFunctionLike);
}

/** @param {ts.TypeNode} type */
function widen(type) {
  const members = (ts.isUnionTypeNode(type) ? [...type.types] : [type]).map((member) =>
    ts.isFunctionTypeNode(member) ? `(${member.getText()})` : member.getText(),
  );
  return [...new Set([...members, "null", "undefined"])]
    .join(" | ")
    .replace(/^Record<string, string[^>]*>/, "Record<string, string | null | undefined>")
    .replace(/^string \| (Array<string>|string\[\])/, "string | Array<string | null | undefined>");
}

/** @param {string} path */
export function allowNull(path) {
  let text = readFileSync(path, "utf8");
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const optionals = [
    ...inputInterfaces(file).flatMap(({ members }) => members.filter(ts.isPropertySignature)),
    ...signatures(file).flatMap(({ parameters }) => [...parameters]),
  ].flatMap(({ questionToken, type }) => (questionToken && type ? [type] : []));
  for (const type of optionals.sort((a, b) => b.pos - a.pos)) {
    text = text.slice(0, type.getStart()) + widen(type) + text.slice(type.end);
  }
  writeFileSync(path, text);
}
