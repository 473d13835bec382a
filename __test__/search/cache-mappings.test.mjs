// A write through a mapping sends no event, and need not change the file's times.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { grep, warmFsScanCache } from "agent-natives";
import { linuxOnly, needsPrograms, paths, tree } from "../support/fixtures.mjs";

const options = { ...needsPrograms("python3"), ...linuxOnly("only Linux tells who is writing") };

/** Runs each line of Python that it is given, in one process. */
function writerIn(t, cwd) {
  const source = "import mmap, os, sys\nfor line in sys.stdin: exec(line); print(flush=True)";
  const child = spawn("python3", ["-c", source], { cwd, stdio: ["pipe", "pipe", "inherit"] });
  const [closed, replies] = [once(child, "close"), createInterface(child.stdout)[Symbol.asyncIterator]()];
  t.after(() => (child.stdin.end(), closed));
  return async (line) => {
    child.stdin.write(`${line}\n`);
    assert.equal((await replies.next()).done, false, line);
  };
}

const EXTEND = String.raw`f = open("log", "a+b", 0); f.write(b"hay \n" * 100)`;
const MAP = "m = mmap.mmap(f.fileno(), 0)";
const WARM = Symbol("warm");
const HISTORIES = {
  "extended and mapped": [WARM, EXTEND, MAP, WARM],
  "indexed before it is mapped": [WARM, EXTEND, WARM, MAP],
  "made anew": [WARM, 'os.remove("log")', EXTEND, WARM, MAP],
  "moved while open": [WARM, EXTEND.replace("log", "sub/new"), 'os.rename("sub/new", "log")', WARM, MAP],
  "given another mode": [WARM, EXTEND, 'os.chmod("log", 0o600)', WARM, MAP],
  "mapped before the first search": [EXTEND, MAP, WARM],
  "closed by another writer": [WARM, EXTEND, MAP, 'open("log", "ab").close()', WARM],
};

for (const cache of [true, "fast"]) {
  for (const [name, history] of Object.entries(HISTORIES)) {
    test(`writes through a mapping show in a file ${name}, cache: ${cache}`, options, async (t) => {
      const path = tree(t, { log: "the start of it\n", "sub/other": "hay\n" });
      const python = writerIn(t, path);
      const warm = () => warmFsScanCache(path, { cache });
      for (const step of history) await (step === WARM ? warm() : python(step));
      for (const word of ["needle", "thread"]) {
        await python(`m[:6] = b"${word}"`);
        assert.deepEqual(paths(await grep({ path, pattern: word, cache })), ["log"]);
        await warm();
      }
      await python("m.close(); f.close()");
      await warm();
      assert.equal((await warm()).reusedFiles, 2, "once it is closed, it is indexed again");
      assert.match(fs.readFileSync(join(path, "log"), "utf8"), /^thread/);
      assert.deepEqual(paths(await grep({ path, pattern: "thread", cache })), ["log"]);
    });
  }
}
