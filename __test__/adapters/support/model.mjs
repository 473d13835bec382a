// A model on loopback that says what its script says.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { APIS } from "./wire.mjs";

export const call = (id, name, input) => ({ id, name, input });

/** A reply that fails the request, in a way that no SDK tries again. */
export const FAILURE = Symbol("failure");

/** Each request gets the next of `replies`, which may be a promise, and after the last "Done". `requests` has their bodies. */
export async function scriptedModel(t, ...replies) {
  const requests = [];
  let api;
  const server = createServer(async (request, response) => {
    api = Object.values(APIS).find(({ path }) => request.url.split("?")[0] === path);
    if (!api) return response.writeHead(404).end();
    const body = await json(request);
    const reply = await (replies[requests.push(body) - 1] ?? "Done");
    if (reply === FAILURE) {
      const error = { type: "error", error: { type: "invalid_request_error", message: "Out of order" } };
      return response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify(error));
    }
    response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
    if (!body.stream) return response.end(JSON.stringify(api.reply(reply)));
    const lines = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
    response.end(api.events(reply).map(lines).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    tools: () => api.tools(requests[0]),
    /** Those of the last request. */
    results: () => api.results(requests.at(-1)),
    result: (id) => api.results(requests.at(-1)).findLast((result) => result.id === id),
  };
}
