// What the sandbox has refused a command, in its result.
import type { Refusal, ShellResult } from "../../index.js";
import { headOf, roomForWarning, someOf } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { Context } from "../runtime/tool.js";
import { howToAsk, joinGrants, quoted } from "./asking.js";
import type { ToolSandbox } from "./sandbox.js";

/** Of each sort. */
const MAX_NAMED = 5;
const ACTS = { write: "writing", read: "reading", connect: "connecting to", protected: "changing" };

/** A program has tried to resolve a name itself, which no grant allows. */
const isLookUp = ({ kind, target, grant }: Refusal): boolean =>
  kind === "connect" && !grant && /^[\w.-]+$/.test(target);

/** What the model can do about a refusal. */
type Remedy = "ask" | "restart" | "narrow" | "none" | "proxy" | "putBack";

function remedyOf(refusal: Refusal, sandbox: ToolSandbox): Remedy {
  const { kind, target, grant } = refusal;
  if (kind === "protected") return "putBack";
  if (kind === "connect") return isLookUp(refusal) ? "proxy" : grant ? "ask" : "none";
  if (sandbox.hides(target)) return "none";
  // A program keeps the right to files that it had at its start.
  if (kind === "read" || sandbox.policy.mayWrite(target)) return "restart";
  return grant ? "ask" : "narrow";
}

function sentences(refusals: Refusal[], count: number, sandbox: ToolSandbox, isRunning: boolean): string[] {
  const { asking } = sandbox;
  const list = (some: Refusal[], show = ({ kind, target }: Refusal) => `${ACTS[kind]} ${quoted(target)}`): string =>
    someOf(some.map(show), count);
  const withCopy = ({ target, keptAt }: Refusal): string =>
    quoted(target) + (keptAt ? ` (the changed one is kept at ${quoted(keptAt)})` : "");
  const grantOf = (some: Refusal[]) => joinGrants(some.slice(0, count).flatMap(({ grant }) => grant ?? []));
  const texts: Record<Remedy, (some: Refusal[]) => string> = {
    ask(some) {
      const grant = grantOf(some);
      const again = isRunning && grant.writable && asking === "approve" ? ", and then start this again" : "";
      return `The sandbox refused ${list(some)}. ${howToAsk(grant, asking)}${again}`;
    },
    restart: (some) =>
      `The sandbox refused ${list(some)}, as that file or its grant is newer than the program. Start it again`,
    narrow: (some) =>
      `The sandbox refused ${list(some)}. A folder that may hold a secret cannot be granted, but a new one inside it can: name it with a final /, or use $TMPDIR`,
    none: (some) => `The sandbox refused ${list(some)}. That cannot be granted: do without it`,
    proxy: (some) =>
      `The sandbox refused looking up ${list(some, ({ target }) => quoted(target))}. Only a program that uses $HTTPS_PROXY, such as curl, reaches a host by name`,
    putBack(some) {
      const grant = grantOf(some);
      const ask = grant.writable && asking === "approve" ? `. ${howToAsk(grant, asking)}` : "";
      return `The sandbox put back what could make the user's git run a program: ${list(some, withCopy)}. Tell the user, whose own such change holds only while no command, job or terminal runs${ask}`;
    },
  };
  return Object.entries(texts).flatMap(([remedy, text]) => {
    const some = refusals.filter((refusal) => remedyOf(refusal, sandbox) === remedy);
    return some.length > 0 ? text(some) : [];
  });
}

/** The core cannot place a relative path once a command has changed its folder. */
export function unexplainedDenial({ exitCode, output, refusals }: ShellResult): string | false {
  const isUnexplained = exitCode !== 0 && refusals?.length === 0 && /permission denied/i.test(output.slice(-2000));
  return isUnexplained && "If that was a write outside the working folder, the sandbox refused it";
}

/** As a warning, so that a long output does not push it out. */
export function withRefusals(reply: Reply, refusals: Refusal[] | undefined, { session }: Context): Reply {
  if (!session.sandbox || !refusals?.length) return reply;
  const [sandbox, room] = [session.sandbox, roomForWarning(session.maxOutputChars)];
  const isRunning = reply.details?.running === true;
  // Fewer names, and never a part of one: the model copies them.
  const texts = Array.from({ length: MAX_NAMED }, (_, fewer) =>
    sentences(refusals, MAX_NAMED - fewer, sandbox, isRunning).join(". "),
  );
  const bare = `The sandbox refused ${[...new Set(refusals.map(({ kind }) => ACTS[kind]))].join(" or ")} something`;
  const warning = texts.find((text) => text.length <= room) ?? headOf(bare, room);
  return { ...reply, warning, details: { ...reply.details, refusals } };
}
