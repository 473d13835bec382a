// Sockets that last until their signal aborts.
import { connect, isIP, type Socket } from "node:net";
import { tls } from "./load.js";

/** As RFC 8305 recommends. */
const NEXT_ATTEMPT_MS = 250;
const MAX_ATTEMPTS = 6;

/** Those under a TLS socket, which still uses them and so has to close first. */
const wrapped = new WeakSet<Socket>();

function opened(socket: Socket, event: string, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    socket.on("error", reject).once(event, () => resolve(socket));
    socket.once("close", () => reject(new Error("the server closed the connection")));
    const stop = (): void => {
      reject(signal.reason);
      if (!wrapped.has(socket)) socket.destroy();
    };
    if (signal.aborted) stop();
    else signal.addEventListener("abort", stop);
  });
}

/** IPv4 first, since many networks resolve IPv6 names and cannot reach them, and then each family in turn. */
function inOrderOfAttempts(addresses: readonly string[]): string[] {
  const [v4, v6] = [4, 6].map((family) => addresses.filter((address) => isIP(address) === family));
  const pairs = Array.from({ length: MAX_ATTEMPTS }, (_, index) => [v4![index] ?? [], v6![index] ?? []]);
  return pairs.flat(2).slice(0, MAX_ATTEMPTS);
}

/** To the first that answers. Node's `autoSelectFamily` gives up on a slow address, and can crash Node 20's first releases. */
export async function connectToAny(addresses: readonly string[], port: number, signal: AbortSignal): Promise<Socket> {
  const [sockets, attempts]: [Socket[], Promise<Socket>[]] = [[], []];
  let [winner, timer]: [Socket?, NodeJS.Timeout?] = [];
  try {
    for (const host of inOrderOfAttempts(addresses)) {
      signal.throwIfAborted();
      sockets.push(connect({ host, port }));
      attempts.push(opened(sockets.at(-1)!, "connect", signal));
      const pause = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, NEXT_ATTEMPT_MS, undefined)));
      winner = await Promise.race([Promise.any(attempts).catch(() => undefined), pause]);
      clearTimeout(timer);
      if (winner) return winner;
    }
    return (winner = await Promise.any(attempts).catch(({ errors }: AggregateError) => {
      throw errors[0] ?? new Error("it has no address");
    }));
  } finally {
    for (const socket of sockets) if (socket !== winner) socket.destroy();
  }
}

/** With `mustVerify`, `NODE_TLS_REJECT_UNAUTHORIZED` cannot turn off the check of the certificate. */
export function secure(socket: Socket, host: string, signal: AbortSignal, mustVerify = false): Promise<Socket> {
  const options = { socket, host, ...(!isIP(host) && { servername: host }), ALPNProtocols: ["http/1.1"] };
  const secured = tls().connect({ ...options, ...(mustVerify && { rejectUnauthorized: true }) });
  wrapped.add(socket);
  secured.once("close", () => socket.destroy());
  return opened(secured, "secureConnect", signal);
}
