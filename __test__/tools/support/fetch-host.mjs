// Fetches what each line of its input asks for. It has to exit by itself when that ends.
import net from "node:net";
import { createInterface } from "node:readline";

/** No connection to it is ever answered. */
const SILENT = "127.0.0.9";

// Whatever address a name is given, and however the guard fails, a connection can only reach this machine.
const { connect } = net;
let dialled = [];
net.connect = (options) => {
  dialled.push(options.host);
  return options.host === SILENT ? new net.Socket() : connect({ ...options, host: "127.0.0.1" });
};
const { createTools } = await import("agent-natives/tools");

for await (const line of createInterface({ input: process.stdin })) {
  const { url, names, env = {}, stopsOnSignal, ...options } = JSON.parse(line);
  const resolveHost = (name) => {
    if (names[name] === "no answer") return new Promise(() => {});
    if (names[name]) return [names[name]].flat();
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" });
  };
  const stop = new AbortController();
  if (stopsOnSignal) process.once("SIGUSR2", () => stop.abort());
  Object.assign(process.env, env);
  dialled = [];
  const set = createTools({ readOnly: true, only: ["fetch"], resolveHost, ...options });
  const { content, isError } = await set.tools[0].call({ url }, { signal: stop.signal });
  await set.close();
  for (const name in env) delete process.env[name];
  console.log(JSON.stringify({ text: content[0].text, isError, dialled }));
}
