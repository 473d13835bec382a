// npm start -- <pattern> [dir]
import { resolve } from "node:path";
import { grep } from "agent-natives";

const [pattern, dir = "."] = process.argv.slice(2);
if (pattern === undefined) {
  console.error("Usage: npm start -- <pattern> [dir]");
  process.exit(2);
}

try {
  // npm runs scripts in the package's folder; INIT_CWD is where the command was typed.
  const path = resolve(process.env.INIT_CWD ?? ".", dir);
  const result = await grep({ pattern, path, smartCase: true, maxColumns: 160, cancelOnCtrlC: true }, (match) =>
    console.log(`${match.path}:${match.lineNumber}:${match.line}`),
  );
  console.error(`${result.totalMatches} matches in ${result.filesWithMatches} of ${result.filesSearched} files`);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
