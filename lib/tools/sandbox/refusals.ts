// What the sandbox has refused a command, in its result.
import type { Refusal } from "../../index.js";
import { headOf, roomForWarning, someOf } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { Context } from "../runtime/tool.js";
import { howToAsk, joinGrants, quoted, type Asking } from "./asking.js";

/** Of each sort. */
const MAX_NAMED = 5;
const ACTS = { write: "writing", read: "reading", connect: "connecting to", protected: "changing" };

/** A program has tried to resolve a name itself, which no grant allows. */
const isLookUp = ({ kind, target, grant }: Refusal): boolean =>
  kind === "connect" && !grant && /^[\w.-]+$/.test(target);

function sentences(refusals: Refusal[], count: number, asking: Asking, isRunning: boolean): string[] {
  const putBack = refusals.filter(({ kind }) => kind === "protected");
  const others = refusals.filter((refusal) => refusal.kind !== "protected" && !isLookUp(refusal));
  const names = refusals.filter(isLookUp);
  const [open, closed] = [others.filter(({ grant }) => grant), others.filter(({ grant }) => !grant)];
  const list = (some: Refusal[], show = ({ kind, target }: Refusal) => `${ACTS[kind]} ${quoted(target)}`): string =>
    someOf(some.map(show), count);
  const withCopy = ({ target, keptAt }: Refusal): string =>
    quoted(target) + (keptAt ? ` (the changed one is kept at ${quoted(keptAt)})` : "");
  const grant = joinGrants(open.slice(0, count).map(({ grant }) => grant!));
  // A program keeps the right to files that it had at its start.
  const again = isRunning && grant.writable && asking === "approve" ? ", and then start this again" : "";
  return [
    open.length > 0 && `The sandbox refused ${list(open)}. ${howToAsk(grant, asking)}${again}`,
    closed.length > 0 && `The sandbox refused ${list(closed)}. That cannot be granted: do without it`,
    names.length > 0 &&
      `The sandbox refused looking up ${list(names, ({ target }) => quoted(target))}. Only a program that uses $HTTPS_PROXY, such as curl, reaches a host by name`,
    putBack.length > 0 &&
      `The sandbox put back what could make the user's git run a program: ${list(putBack, withCopy)}. Ask the user to make that change`,
  ].filter((sentence) => sentence !== false);
}

/** As a warning, so that a long output does not push it out. */
export function withRefusals(reply: Reply, refusals: Refusal[] | undefined, { session }: Context): Reply {
  if (!session.sandbox || !refusals?.length) return reply;
  const [{ asking }, room] = [session.sandbox, roomForWarning(session.maxOutputChars)];
  const isRunning = reply.details?.running === true;
  // Fewer names, and never a part of one: the model copies them.
  const texts = Array.from({ length: MAX_NAMED }, (_, fewer) =>
    sentences(refusals, MAX_NAMED - fewer, asking, isRunning).join(". "),
  );
  const bare = `The sandbox refused ${[...new Set(refusals.map(({ kind }) => ACTS[kind]))].join(" or ")} something`;
  const warning = texts.find((text) => text.length <= room) ?? headOf(bare, room);
  return { ...reply, warning, details: { ...reply.details, refusals } };
}
