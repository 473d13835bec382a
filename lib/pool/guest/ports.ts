import cluster from "node:cluster";

type GetServer = (server: object, query: { port?: number | null; index?: string }, callback: unknown) => void;

/**
 * `node:cluster` gives every worker the same port for its n-th `listen(0)` or `bind(0)`, and deals their connections out
 * among them. It knows the n-th by `index`, so one that no other process has gets a port of its own.
 */
export function unshareEphemeralPorts(): void {
  const internals = cluster as unknown as { _getServer: GetServer };
  const getServer = internals._getServer;
  let count = 0;
  internals._getServer = (server, query, callback) =>
    getServer(server, query.port ? query : { ...query, index: `${process.pid}.${count++}` }, callback);
}
