// Speaks to a sandbox's proxy from inside it.
import { attempt } from "./attempts.mjs";

/** Python that defines `proxy()`, which connects, and `ask(text)`, which gives the reply up to its end. */
export const CLIENT = `
def proxy():
    address, port = os.environ["HTTP_PROXY"].rstrip("/").split("/")[-1].split("@")[-1].rsplit(":", 1)
    client = socket.socket(); client.connect((address, int(port)))
    return client
def rest(client):
    reply = b""
    try:
        while chunk := client.recv(4096): reply += chunk
    except ConnectionResetError: pass
    return reply.decode()
def ask(text):
    with proxy() as client:
        client.sendall(text.encode())
        return rest(client)
`;

const get = (target, host) => `GET ${target} HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`;
export const plain = (authority, host = authority) => get(`http://${authority}/`, host);
export const tunnel = (authority) =>
  `CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n\r\n${get("/", authority)}`;

/** For each of `requests` (name → text): `served` if a site answered, or else the proxy's status. */
export async function ask(host, shell, requests) {
  const attempts = Object.fromEntries(
    Object.keys(requests).map((name) => [name, `${CLIENT}got = ask(requests[name])`]),
  );
  const outcomes = Object.entries(await attempt(host, shell, attempts, { requests }));
  const verdict = ({ got, error }) => error ?? (/\r\nserved\r\n/.test(got) ? "served" : Number(got.split(" ")[1]));
  return Object.fromEntries(outcomes.map(([name, outcome]) => [name, verdict(outcome)]));
}
