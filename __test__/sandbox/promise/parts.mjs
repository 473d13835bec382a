// The tests of the promise, for one kind of machine.
import { test } from "node:test";
import { needsSandbox, startHost, USERS } from "../support/hosts.mjs";
import * as coverage from "./coverage.mjs";
import * as death from "./death.mjs";
import * as files from "./files.mjs";
import * as proxy from "./proxy.mjs";
import * as secrets from "./secrets.mjs";
import * as sideDoors from "./side-doors.mjs";
import * as sockets from "./sockets.mjs";
import * as waysOut from "./ways-out.mjs";

const ALL = { ...files, ...secrets, ...sockets, ...sideDoors, ...proxy, ...coverage, ...waysOut };
const { secretsAreUnreadable, noServerIsReached, ownListenersAreReached, grantsOpenNoMore } = ALL;
const SHORT = { ...files, secretsAreUnreadable, noServerIsReached, ownListenersAreReached, grantsOpenNoMore };

const inWords = (name) => name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

/** One host for each user takes all the parts, except those that kill theirs. The short set takes one user. */
export function testPromise(where, { isShort, ...machine } = {}) {
  for (const [user, uid] of Object.entries(USERS).slice(0, isShort ? 1 : 2)) {
    test(`the promise holds for ${user} ${where}`, needsSandbox, async (t) => {
      const host = startHost(t, { ...machine, uid });
      for (const [name, part] of Object.entries(isShort ? SHORT : ALL))
        await t.test(inWords(name), (t) => part(t, host));
      for (const [name, part] of Object.entries(isShort ? {} : death))
        await t.test(inWords(name), (t) => part(t, { ...machine, uid }));
    });
  }
}
