// The MCP server, line by line: revisions, bad input, batches, cancellation, and the end of input.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { bun } from "../support/fixtures.mjs";
import { eventually, isAlive } from "../support/processes.mjs";
import { cancel, envelopeOf, initialize, NEW_REVISION, openServer, startServer } from "./support/wire.mjs";

const [PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS] = [-32700, -32600, -32601, -32602];
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const RUNTIMES = Object.entries({ Node: process.execPath, Bun: bun });

const outcomeOf = ({ id, error }) => [id, error?.code ?? "result"];
const textOf = ({ result }) => result.content[0].text;
const responsesIn = (messages) => messages.filter(({ method }) => !method);

test("server/discover names the new revision, and a client may still take an old one after it", async (t) => {
  const { send, next, request, root } = startServer(t, { revision: NEW_REVISION });
  send(request(1, "server/discover", { _meta: envelopeOf("2099-01-01") }));
  assert.deepEqual((await next()).error.data, { supported: [NEW_REVISION], requested: "2099-01-01" });
  send(request(2, "server/discover"));
  const { supportedVersions, capabilities, instructions } = (await next()).result;
  assert.deepEqual([supportedVersions, capabilities], [[NEW_REVISION], { tools: {} }]);
  assert.ok(instructions.includes(root));
  send(initialize("2025-06-18"));
  assert.equal((await next()).result.protocolVersion, "2025-06-18");
  const params = { name: "write", arguments: { path: "a", content: "" } };
  send({ jsonrpc: "2.0", id: 3, method: "tools/call", params });
  assert.equal((await next()).result.isError, false);
});

test("each old revision is served, and a result has only content and isError", async (t) => {
  for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    const { send, next, call } = startServer(t, { revision });
    send(initialize(revision), call(1, "write", { path: "a", content: "text" }));
    assert.equal((await next()).result.protocolVersion, revision);
    assert.deepEqual(Object.keys((await next()).result).sort(), ["content", "isError"]);
  }
});

test("in the new revision, a result has only the protocol's own fields besides", async (t) => {
  const { send, next, call } = startServer(t, { revision: NEW_REVISION });
  send(call(1, "write", { path: "a", content: "text" }));
  assert.deepEqual(Object.keys((await next()).result).sort(), ["_meta", "content", "isError", "resultType"]);
});

test("a subscription does not hold the server at the end of input, and gets its result", async (t) => {
  const { child, send, next, request, rest } = await openServer(t, { revision: NEW_REVISION });
  send(request(1, "subscriptions/listen", { notifications: { toolsListChanged: true } }));
  assert.equal((await next()).method, "notifications/subscriptions/acknowledged");
  child.stdin.end();
  assert.deepEqual((await rest()).map(outcomeOf), [[1, "result"]]);
});

describe("batches", () => {
  const revision = "2025-03-26";

  test("a batch gets one list, with a response for each request and each invalid entry", async (t) => {
    const { child, send, request, call, rest } = startServer(t, { revision, files: { a: "text" } });
    const notification = { jsonrpc: "2.0", method: "notifications/initialized" };
    const batch = [call(1, "read", { path: "a" }), notification, request(2, "ping"), 7, request(3, "none")];
    // With no wait for the handshake, as from a pipe.
    send(initialize(revision), [notification], [], batch);
    child.stdin.end();
    const messages = (await rest()).filter(({ id }) => id !== "hello");
    assert.equal(messages.length, 2);
    assert.deepEqual(outcomeOf(messages[0]), [null, INVALID_REQUEST]);
    assert.deepEqual(messages[1].map(outcomeOf).sort(), [
      [null, INVALID_REQUEST],
      [1, "result"],
      [2, "result"],
      [3, METHOD_NOT_FOUND],
    ]);
  });

  test("a batch does not wait for a call that is cancelled", async (t) => {
    const { send, request, sleeper, pidOfSleeper, nextResponse } = await openServer(t, { revision });
    send([sleeper(1), request(2, "ping")]);
    await pidOfSleeper();
    send(cancel(1));
    assert.deepEqual((await nextResponse()).map(outcomeOf), [[2, "result"]]);
  });

  test("other revisions refuse a batch, and run none of it", async (t) => {
    for (const revision of ["2025-06-18", NEW_REVISION]) {
      const { child, send, call, rest, root } = await openServer(t, { revision });
      send([call(1, "write", { path: "a", content: "" })]);
      child.stdin.end();
      const codes = (await rest()).map(({ error }) => error.code);
      assert.deepEqual([codes, existsSync(join(root, "a"))], [[INVALID_REQUEST], false]);
    }
  });
});

for (const [name, runtime] of RUNTIMES) {
  test(`${name}: a message over the limit is refused by its id, and one at the limit is served`, async (t) => {
    const { send, next, request } = await openServer(t, { runtime, revision: "2025-11-25" });
    const pingOf = (length) => request(1, "ping", { padding: "x".repeat(length) });
    const room = MAX_MESSAGE_BYTES - JSON.stringify(pingOf(0)).length;
    const padding = "x".repeat(MAX_MESSAGE_BYTES + 2 ** 20);
    const params = { id: 8, padding, more: { a: 1, id: 9 } };
    for (const [message, id] of [
      [pingOf(room + 1), 1],
      [{ method: "ping", params, jsonrpc: "2.0", id: "last" }, "last"],
      [{ jsonrpc: "2.0", method: "ping", params }, undefined],
    ]) {
      send(message, request(2, "ping"));
      const refusal = await next();
      assert.deepEqual(outcomeOf(refusal), [id, INVALID_REQUEST]);
      assert.match(refusal.error.message, /at most 64 MiB/);
      assert.deepEqual(outcomeOf(await next()), [2, "result"]);
    }
    send(pingOf(room));
    assert.deepEqual(outcomeOf(await next()), [1, "result"]);
  });

  for (const revision of ["2025-06-18", NEW_REVISION]) {
    const options = { runtime, revision };
    const noId = revision === NEW_REVISION ? undefined : null;

    describe(`${name}, revision ${revision}`, () => {
      test("bad input gets its error, and the server goes on", async (t) => {
        const { child, send, next, request, call } = await openServer(t, options);
        const good = request(1, "tools/list");
        const notUtf8 = Buffer.from(JSON.stringify(call(1, "write", { path: "a", content: "é" })), "latin1");
        for (const [input, ...outcome] of [
          [Buffer.from('{"jsonrpc": "2.0", "id": 1, "method"'), noId, PARSE_ERROR],
          [Buffer.from("Content-Length: 2"), noId, PARSE_ERROR],
          [notUtf8, noId, PARSE_ERROR],
          ...[null, 7, "text", {}].map((value) => [value, noId, INVALID_REQUEST]),
          ...[null, "text", 7].map((params) => [{ ...good, params }, 1, INVALID_REQUEST]),
          ...[null, {}, true].map((id) => [{ ...good, id }, noId, INVALID_REQUEST]),
          ...[undefined, "1.0"].map((jsonrpc) => [{ ...good, jsonrpc }, 1, INVALID_REQUEST]),
          ...[undefined, 7].map((method) => [{ ...good, method }, 1, INVALID_REQUEST]),
          [{ ...good, id: 0, params: null }, 0, INVALID_REQUEST],
          [{ ...good, id: 1.5 }, 1.5, INVALID_REQUEST],
          [{ ...good, more: true }, 1, INVALID_REQUEST],
          ...[[], { _meta: 7 }].map((params) => [{ ...good, params }, 1, INVALID_PARAMS]),
          [request(1, "none"), 1, METHOD_NOT_FOUND],
          [request(1, "tools/call"), 1, INVALID_PARAMS],
          [call(1, "none", {}), 1, INVALID_PARAMS],
          [call(1, "read", "a"), 1, INVALID_PARAMS],
        ]) {
          if (Buffer.isBuffer(input)) child.stdin.write(Buffer.concat([input, Buffer.from("\n")]));
          else send(input);
          assert.deepEqual(outcomeOf(await next()), outcome, JSON.stringify(input));
        }
        send(good);
        assert.deepEqual(outcomeOf(await next()), [1, "result"]);
      });

      test("blank lines, notifications and responses get no answer, even malformed ones", async (t) => {
        const { child, send, request, rest } = await openServer(t, options);
        child.stdin.write("\n \r\n");
        send({ ...cancel(1), params: null }, cancel("unknown"), { jsonrpc: "2.0", method: "none" });
        send({ jsonrpc: "2.0", id: 5, result: {} }, { jsonrpc: "2.0", id: null, error: { code: 1, message: "" } });
        child.stdin.end(`\uFEFF${JSON.stringify(request(1, "tools/list"))}\r\n`);
        assert.deepEqual((await rest()).map(outcomeOf), [[1, "result"]]);
      });

      test("a cancelled call is stopped and never answered, even with the id 0", async (t) => {
        const { child, send, sleeper, pidOfSleeper, rest } = await openServer(t, options);
        send(sleeper(0));
        const pid = await pidOfSleeper();
        send(cancel(0));
        await eventually(() => !isAlive(pid));
        child.stdin.end();
        assert.deepEqual(responsesIn(await rest()), []);
      });

      test("an id that is in use is refused, and its call goes on", async (t) => {
        const { send, request, sleeper, pidOfSleeper, nextResponse } = await openServer(t, options);
        send(sleeper(1));
        const pid = await pidOfSleeper();
        send(request(1, "tools/list"));
        assert.deepEqual([outcomeOf(await nextResponse()), isAlive(pid)], [[1, INVALID_REQUEST], true]);
        send(cancel(1));
        await eventually(() => !isAlive(pid));
      });

      test("a call that is piped in gets all of its answer, even with no last newline", async (t) => {
        // Far more than a pipe holds.
        const files = { long: `${"x".repeat(999)}\n`.repeat(999) + "the end" };
        const { child, send, call, rest } = startServer(t, {
          ...options,
          files,
          flags: ["--max-output-chars", "2000000"],
        });
        if (revision !== NEW_REVISION) send(initialize(revision));
        child.stdin.end(JSON.stringify(call(1, "read", { path: "long" })));
        assert.match(textOf((await rest()).at(-1)).slice(-100), /the end$/);
      });

      test("a long call at the end of input is stopped, and answers with its output", async (t) => {
        const { child, send, sleeper, pidOfSleeper, rest } = await openServer(t, options);
        send(sleeper(1));
        const pid = await pidOfSleeper();
        child.stdin.end();
        const [response, ...others] = responsesIn(await rest());
        assert.deepEqual([response.id, response.result.isError, others, isAlive(pid)], [1, true, [], false]);
        assert.match(textOf(response), new RegExp(`pid=${pid}`));
      });

      test("a client that closes both pipes leaves no process", async (t) => {
        const { child, send, sleeper, pidOfSleeper, exited } = await openServer(t, options);
        send(sleeper(1));
        const pid = await pidOfSleeper();
        child.stdout.destroy();
        child.stdin.destroy();
        assert.deepEqual([await exited, isAlive(pid)], [[0, null], false]);
      });
    });
  }
}
