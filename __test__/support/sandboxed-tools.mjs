// Tools with a sandbox, in a made-up home with made-up secrets.
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTools } from "agent-natives/tools";
import { linuxOnly, tree, write } from "./fixtures.mjs";
import { helpers } from "./tools.mjs";

export const SANDBOXED = linuxOnly("only Linux has the sandbox");
export const SECRET = "made_up_secret";
const KEY = `function ${SECRET}() {}\nshared();\n`;

// The sandbox finds secrets and keeps a cache in the host's home, so the whole process gets another.
export const HOME = realpathSync(mkdtempSync(join(tmpdir(), "agent-natives-")));
process.on("exit", () => rmSync(HOME, { recursive: true, force: true }));
process.env.HOME = HOME;
for (const name of ["XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"]) delete process.env[name];
write(HOME, { ".ssh/key.js": KEY, ".netrc": KEY, "notes.js": "shared();\n" });

/** `options` may be a function of the folders. `outside` is one that commands may not write. `open` makes another set there. */
export function sandboxedTools(t, files = {}, options = {}) {
  const sets = [];
  t.after(() => Promise.all(sets.map((set) => set.close())));
  const base = tree(t, { "work/": "", "outside/": "" });
  const folders = { root: join(base, "work"), outside: join(base, "outside"), store: join(base, "store") };
  write(folders.root, files);
  const withHelpers = (set) => ({
    ...{ ...set, ...folders, ...helpers(folders.root, (name, ...rest) => set.tool(name).call(...rest)) },
    fork: (options) => withHelpers(set.fork(options)),
    open,
  });
  function open(more) {
    const given = typeof options === "function" ? options(folders) : options;
    const usual = { cwd: folders.root, userEnvironment: false, checkpoints: folders.store, sandbox: true };
    sets.push(createTools({ ...usual, ...given, ...more }));
    return withHelpers(sets.at(-1));
  }
  return open();
}

export async function serverFor(t, respond = (_, response) => response.end("hello")) {
  const requests = [];
  const server = createServer((request, response) => requests.push(request.url) && respond(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { requests, port, url: `http://127.0.0.1:${port}/` };
}

export const connectTo = (port) => `(exec 3<>/dev/tcp/127.0.0.1/${port}) 2>/dev/null`;

/** What a result tells the model to pass as `allow`. */
export const allowIn = (text) => JSON.parse(/allow=(\{.*\})/.exec(text)[1]);
