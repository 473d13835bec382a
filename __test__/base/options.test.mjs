// The rules that hold for the options of every call.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import * as natives from "agent-natives";
import { packageRoot, tree } from "../support/fixtures.mjs";
import { errand, poolFor } from "../support/pools.mjs";

const { executeShell, fuzzyFind, glob, grep, grepStream, hasMatch, htmlToMarkdown, PtySession, search, Shell } =
  natives;

test("null and undefined are not given, at any depth", async (t) => {
  const path = tree(t, { "a.ts": "hit", "b.js": "hit" });
  for (const none of [null, undefined]) {
    const scan = { path, hidden: none, exclude: [none, "*.js"], cache: none, timeoutMs: none, signal: none };
    const options = { ...scan, pattern: "hit", glob: none, type: none, mode: none, maxCount: none };
    assert.equal((await grep(options, none)).totalMatches, 1);
    assert.equal((await grepStream(options).next()).value.path, "a.ts");
    assert.equal((await glob({ ...scan, pattern: "*", fileType: none })).totalMatches, 1);
    assert.equal((await fuzzyFind({ ...scan, query: "s", maxResults: none })).totalMatches, 1);
    assert.equal(search("hit", { pattern: "hit", context: none }).matchCount, 1);
    assert.ok(hasMatch("hit", "hit", none));
    assert.match(await htmlToMarkdown("<b>a</b>", { skipImages: none, baseUrl: none }), /\*\*a\*\*/);
    const run = { command: "echo ${A-unset}", cwd: none, stdin: none, env: { A: undefined } };
    assert.equal((await executeShell({ ...run, sessionEnv: none }, none)).output, "unset\n");
    const shell = new Shell(none);
    assert.equal((await shell.start(run).wait(none)).output, "unset\n");
    await shell.close(none);
    assert.equal((await new PtySession().start({ command: "true", args: none, cols: none })).exitCode, 0);
    const pool = poolFor(t, { size: none, execArgv: none, env: { A: none } });
    assert.deepEqual(await pool.run({ ...errand("echo", none), id: none, retryCount: none }), [none]);
  }
});

test("options may be inherited, or come from getters", () => {
  class Options {
    get pattern() {
      return "HIT";
    }
  }
  assert.equal(search("hit", Object.assign(new Options(), { ignoreCase: true })).matchCount, 1);
});

test("an error says which option, what it takes and what it got", async () => {
  for (const [options, message] of [
    [{ maxCount: "5" }, 'maxCount: expected a number, got "5"'],
    [{ pattern: /a/ }, "pattern: expected a string, got a RegExp"],
    [{ pattern: null }, "pattern: expected a string, got null"],
    [{ glob: 1n }, "glob: expected a string or an array of strings, got 1n"],
    [{ glob: ["a", {}] }, "glob[1]: expected a string, got an object"],
    [{ mode: "files" }, 'mode: expected "content", "filesWithMatches" or "count", got "files"'],
    [{ signal: new AbortController() }, "signal: expected an AbortSignal, got an AbortController"],
    [{ hidden: "x".repeat(1e6) }, `hidden: expected a boolean, got "${"x".repeat(40)}…"`],
    [{ offset: -1 }, "offset: expected an integer of 0 or more, got -1"],
  ]) {
    await assert.rejects(grep({ pattern: "a", ...options }), { message: `Invalid ${message}` });
  }
  await assert.rejects(executeShell({ command: "", env: { A: 1 } }), { message: /env\.A: expected a string, got 1/ });
  await assert.rejects(new PtySession().start({ file: "echo", args: [null] }), { message: /args\[0\].* got null/ });
});

test("huge and sparse arrays are refused", async (t) => {
  const [huge, pool] = [new Array(2 ** 32 - 1), poolFor(t, 1)];
  await assert.rejects(grep({ pattern: "a", exclude: huge }), { code: "ERR_LIMIT", message: /exclude/ });
  await assert.rejects(new PtySession().start({ file: "true", args: huge }), { code: "ERR_LIMIT" });
  await assert.rejects(pool.run({ ...errand(), args: huge }), { code: "ERR_LIMIT" });
  await assert.rejects(glob({ pattern: new Array(3) }), { code: "ERR_INVALID_ARG_TYPE", message: /pattern\[0\]/ });
});

test("a pool's close that is already stopped still closes it, and lets its tasks finish", async (t) => {
  const pool = poolFor(t, 1);
  const running = pool.run(errand("echo", 1));
  await assert.rejects(pool.close({ timeoutMs: 0 }), { code: "ETIMEDOUT" });
  assert.deepEqual([pool.stats().closed, await running], [true, [1]]);
});

test("the typings allow null and undefined for every option, under exactOptionalPropertyTypes", (t) => {
  const cwd = tree(t, {
    "use.ts": `
      import * as api from ${JSON.stringify(join(packageRoot, "index"))};
      type Strict<T> = { [K in keyof T]-?: {} extends Pick<T, K> ? (Record<K, null | undefined> extends Pick<T, K> ? never : K) : never }[keyof T];
      type Plain<T> = T extends string | number | boolean | Function | ArrayBufferView | ArrayBufferLike | RegExp | URL | readonly unknown[] | api.ProcessPool | api.Shell ? never : T;
      type Each<T> = T extends object ? Strict<T> : never;
      type Refused<F> = F extends ((...args: infer A) => unknown) | (new (...args: infer A) => unknown) ? Each<Plain<A[number]>> : never;
      type Members<T> = { [K in keyof T]: Refused<T[K]> }[keyof T];
      declare const refused: Members<typeof api> | Members<api.Shell> | Members<api.PtySession> | Members<api.ProcessPool>
        | Members<api.Checkpoints> | Members<api.Job> | Members<api.PhotonImage>;
      export const none: never = refused;
      void api.grep({ pattern: "a", glob: null, exclude: [null], maxCount: undefined }, null);
      void new api.Shell(null).run({ command: "", env: { A: null, B: undefined } });`,
  });
  const flags = "--noEmit --strict --exactOptionalPropertyTypes --skipLibCheck --target es2022 --module node16";
  const types = ["--types", "node", "--typeRoots", join(packageRoot, "node_modules/@types")];
  const tsc = join(packageRoot, "node_modules/typescript/bin/tsc");
  assert.equal(String(execFileSync(process.execPath, [tsc, ...flags.split(" "), ...types, "use.ts"], { cwd })), "");
});
