// The packages of `fetch`, bundled into a file that loads at its first call.
import type * as Undici from "undici";

export { CookieJar } from "tough-cookie";

// eslint-disable-next-line @typescript-eslint/no-require-imports -- undici's main file would take over the host's own `fetch`
export const Client = require("undici/lib/dispatcher/client.js") as typeof Undici.Client;
