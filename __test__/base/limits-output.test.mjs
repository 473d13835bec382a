// What a program prints must not decide how much memory or time the host spends.
import assert from "node:assert/strict";
import { test } from "node:test";
import { executeShell } from "agent-natives";
import { capped, CAPPED } from "./support/capped.mjs";
import { terminal } from "../support/terminals.mjs";

/** The options that run Node on `source`, in which `put(text, times)` prints. */
const printing = (source) => ({
  file: process.execPath,
  args: ["-e", `const put = (text, times = 1) => { while (times--) process.stdout.write(text); }; ${source}`],
  screen: true,
});

const FLOODS = {
  "a long title, pushed": String.raw`put("\x1b]0;" + "t".repeat(1e6) + "\x07" + "\x1b[22t".repeat(4096))`,
  "an OSC that does not end": String.raw`put("\x1b]0;"); put("t".repeat(1e6), 60); put("\x07")`,
  "a hyperlink for each cell": String.raw`put("\x1b]8;;" + "u".repeat(15e3) + "\x07x", 4000)`,
  "marks repeated on one cell": String.raw`put("e\u0301" + "\x1b[65535b".repeat(250))`,
  "queries that are never read": String.raw`process.stdin.setRawMode(true); put("\x1b]10;?;?;?\x07".repeat(1e3), 400)`,
};

for (const [name, source] of Object.entries(FLOODS)) {
  test(`a screen keeps flat memory through ${name}`, CAPPED, async () => {
    const options = printing(String.raw`${source}; put("\r\nthe end")`);
    const { growth, text } = await capped(`
      const [pty, before] = [new natives.PtySession(), peakMegabytes()];
      await pty.start(${JSON.stringify(options)});
      return { growth: peakMegabytes() - before, text: pty.screen().lines.join("") };`);
    assert.ok(growth < 25, `${growth} MB`);
    assert.match(text, /the end$/);
  });
}

const COSTLY = {
  "repeats in insert mode": [String.raw`put("\x1b[4hx"); put("\x1b[65535b".repeat(1e3), 1e9)`, 32_767, 30],
  "repeats that scroll a region": [String.raw`put("\x1b[2;30000rx"); put("\x1b[65535b".repeat(1e3), 1e9)`, 2, 32_767],
  "fills and resets": [String.raw`put("\x1b#8\x1bc".repeat(1e3), 1e9)`, 1000, 1000],
  "tabs with no stop": [String.raw`put("\x1b[3g\x1b[32767G"); put("\x1b[65535Z".repeat(1e3), 1e9)`, 32_767, 30],
};

for (const [name, [source, cols, rows]] of Object.entries(COSTLY)) {
  test(`a stop is not held up by ${name}`, CAPPED, async () => {
    const options = { ...printing(`put("go"); process.stdin.once("data", () => { ${source} })`), cols, rows };
    const { cancelled, cpuMs } = await capped(`
      const [pty, stop] = [new natives.PtySession(), new AbortController()];
      let atStop, timer;
      stop.signal.onabort = () => (atStop = process.cpuUsage());
      const onChunk = () => void (timer ??= (pty.write("\\r"), setTimeout(() => stop.abort(), 300)));
      const { cancelled } = await pty.start({ ...${JSON.stringify(options)}, signal: stop.signal }, onChunk);
      const { user, system } = process.cpuUsage(atStop);
      return { cancelled, cpuMs: (user + system) / 1e3 };`);
    assert.ok(cancelled && cpuMs < 1000, `${cpuMs} ms`);
  });
}

test("a full screen can be resized between extreme shapes", CAPPED, async () => {
  const options = {
    ...printing(String.raw`put("\x1b#8\x1b[30Hgo"); setInterval(() => {}, 1e3)`),
    cols: 32_767,
    rows: 30,
  };
  const sizes = await capped(`
    const pty = new natives.PtySession();
    pty.start(${JSON.stringify(options)});
    await pty.waitFor("go");
    const sizes = [[30, 32767], [32767, 30], [2, 30]].map(([cols, rows]) => (pty.resize(cols, rows), pty.screen().lines.length));
    await pty.close();
    return sizes;`);
  assert.deepEqual(sizes, [32_767, 30, 30]);
});

test("repeats, marks and characters that are split between steps are all drawn", async (t) => {
  const words = "я я яя ".repeat(150).trim();
  const run = terminal(t, { ...printing(String.raw`put("a\x1b[299bbe\u0301\u0302\r\n${words}")`), cols: 2000 });
  await run.done;
  assert.deepEqual(run.pty.screen().lines.slice(0, 2), [`${"a".repeat(300)}be\u0301\u0302`, words]);
});

test("plain output keeps flat memory through an escape that does not end", CAPPED, async () => {
  const command = String.raw`printf 'a\033]0;'; head -c 100000000 /dev/zero | tr '\0' t; printf '\007b'`;
  const { growth, output } = await capped(`
    const before = peakMegabytes();
    const { output } = await natives.executeShell({ command: ${JSON.stringify(command)}, plain: true });
    return { growth: peakMegabytes() - before, output };`);
  assert.ok(growth < 40, `${growth} MB`);
  assert.equal(output, "ab");
});

test("plain output reads each parameter by itself, and an unfinished escape ends with its line", async () => {
  const command = String.raw`printf '1\n2\n3\n\033[1;9Ax\n\033_c\007y\033Pq\nz'`;
  assert.equal((await executeShell({ command, plain: true })).output, "1\n2\nx\ny\nz");
});
