import { PtySession } from "../index.js";
import { labelOf, type TerminalEntry } from "./runtime/commands.js";
import { showDuration } from "./runtime/duration.js";
import { ToolError } from "./runtime/failure.js";
import { boolean, choice, list, required, text, type InputOf } from "./runtime/input.js";
import { asTyped, Keyboard } from "./runtime/keyboard.js";
import { withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { builtIn, type Context } from "./runtime/tool.js";
import {
  endOf,
  LAST_PROBE_MS,
  matcherOf,
  need,
  refuseStrays,
  settle,
  waitFor,
  waitForInput,
  waitInput,
  waitTime,
} from "./runtime/waiting.js";
import { withRefusals } from "./sandbox/refusals.js";
import { UntoldRefusals } from "./sandbox/untold.js";

/** An `&` that is no part of `&&` or of a redirection. */
const STARTS_IN_BACKGROUND = /[^&<>|]&(?![&>])/;

const terminalInput = {
  action: required(choice(["start", "type", "press", "wait", "screen", "close"], "What to do")),
  id: text("Its number, if several run", "terminal", "terminal_id"),
  command: text("For start", "cmd"),
  ...waitInput,
  enter: boolean("For type: then press Enter"),
  keys: list((text) => text.match(/[^\s,]+/g) ?? [], "For press: such as Down Enter, Tab, Escape or Ctrl+C", "key"),
  scrollback: boolean("Include rows that scrolled away"),
};
type Input = InputOf<typeof terminalInput>;

const TAKERS = {
  command: ["start", "type"],
  text: ["type", "wait"],
  keys: ["press"],
  enter: ["type", "press"],
  pattern: ["wait"],
  port: ["wait"],
};

const isEnter = (key: string): boolean => /^(enter|return)$/i.test(key);

/** What `type` or `press` is to send, whichever of them was named: a text, or keys. */
function toSend({ action, command, text: given, keys = [], enter }: Input): string | string[] {
  const typed = action === "type" ? String(given ?? "") : given || "";
  if (typed && command && typed.trim() !== command.trim()) {
    throw new ToolError("Nothing was typed: text and command differ. Give only text, or use action=start for command.");
  }
  const text = typed || command;
  if (action === "press" && keys.length === 0) refuseStrays(action, { command, text: typed }, TAKERS);
  if (!text || text === keys.join(" ")) {
    if (keys.length > 0 || enter) return enter && !isEnter(keys.at(-1) ?? "") ? [...keys, "Enter"] : keys;
    return action === "type" ? String(need(given, "text", action)) : need<string[]>(undefined, "keys", action);
  }
  if (keys.length > 1 || !keys.every(isEnter)) {
    throw new ToolError(
      "Nothing was typed: the order of text and keys is not clear. Make one call with action=type, and one with action=press.",
    );
  }
  return (enter || keys.length > 0) && !/[\r\n]$/.test(text) ? `${text}\r` : text;
}

/** Models repeat what a terminal was started with, or what they typed last. That asks for nothing. */
function withoutRepeats(input: Input, { session }: Context): Input {
  const { action, command, text } = input;
  if (action === "start") return { ...input, enter: undefined, text: text === command ? undefined : text };
  const entry = session.commands.terminals.find(input.id);
  const wasTyped = (text: unknown): boolean =>
    typeof text === "string" && entry?.keyboard.lastTyped.trim() === text.trim();
  const isRepeated = entry?.command === command || (action !== "type" && wasTyped(command));
  const onlyLooks = action === "screen" || action === "close";
  return {
    ...input,
    command: isRepeated ? undefined : command,
    text: onlyLooks && wasTyped(text) ? undefined : text,
  };
}

async function showScreen(
  entry: TerminalEntry,
  { scrollback: withScrollback }: Input,
  { signal }: Context,
  probeMs?: number,
): Promise<string> {
  const { id, pty } = entry;
  const wantsInput = entry.running && (await waitForInput(pty, signal, probeMs));
  const { lines, cursor, scrollback = [] } = pty.screen({ scrollback: true });
  const where = `the cursor is at row ${cursor.row + 1}, column ${cursor.col + 1}`;
  const state = wantsInput ? "is waiting for input" : "is running";
  return withNotes(
    [...(withScrollback ? scrollback : []), ...lines].join("\n").trimEnd(),
    !withScrollback &&
      scrollback.length > 0 &&
      `${scrollback.length} rows above: action=screen scrollback=true shows them`,
    entry.result ? `Terminal ${id} has ended: ${endOf(entry.result)}` : `Terminal ${id} ${state}; ${where}`,
  );
}

/** With its details, and what it has been refused since the last reply. */
function about({ id, running, result, pty, refusals }: TerminalEntry, reply: Reply, context: Context): Reply {
  const details = { terminal: id, running, exitCode: result?.exitCode };
  return withRefusals({ ...reply, details }, refusals.take(result?.refusals ?? pty.refusals), context);
}

async function start(input: Input, context: Context): Promise<Reply> {
  const command = input.command!;
  const { commands } = context.session;
  const { shell, terminals } = commands;
  terminals.checkRoom();
  await context.session.shellFolder.check(context.signal);
  const pty = new PtySession();
  const entry = terminals.add((id) => ({
    id,
    name: `terminal ${id}`,
    command,
    pty,
    keyboard: new Keyboard(pty),
    refusals: new UntoldRefusals(),
    running: true,
  }));
  const source = { source: "terminal", id: entry.id } as const;
  const ended = pty.start({ from: shell, command, screen: true, scrollback: 1000 }, commands.outputOf(source));
  const done = ended.then((result) => (entry.result = result)).finally(() => (entry.running = false));
  commands.reportExit(source, done);
  try {
    await Promise.race([done, settle(pty, 500, context)]);
    const text = await showScreen(entry, input, context);
    const note =
      !entry.running &&
      STARTS_IN_BACKGROUND.test(command) &&
      "Whatever it left running has ended with it. For a server, use bash with background=true";
    return about(entry, { text: withNotes(text, note), program: entry }, context);
  } catch (error) {
    await pty.close();
    // A failure to start says more than the wait that it broke.
    await done;
    throw error;
  }
}

async function wait(entry: TerminalEntry, input: Input, context: Context): Promise<Reply> {
  const [{ pty, keyboard }, { signal }] = [entry, context];
  const [{ port }, matches, timeoutMs] = [input, matcherOf(input), waitTime(input.timeout_ms, context)];
  if (!port && !matches) {
    const isOver =
      (await waitForInput(pty, signal, timeoutMs)) ?? (await waitFor(pty, { idleMs: 1000 }, timeoutMs, signal));
    const text = await showScreen(entry, input, context, isOver ? undefined : LAST_PROBE_MS);
    return { text: withNotes(text, !isOver && entry.running && `The wait ended after ${showDuration(timeoutMs)}`) };
  }
  // The cursor's line keeps its spaces, which a pattern that ends in `$` does not expect.
  const isIn = (lines: string[]): boolean =>
    matches!(lines.join("\n")) || matches!(lines.map((line) => line.trimEnd()).join("\n"));
  const isMet = await waitFor(pty, port ? { port } : () => isIn(keyboard.answer()), timeoutMs, signal);
  if (isMet) return { text: await showScreen(entry, input, context) };
  const screen = await showScreen(entry, input, context, LAST_PROBE_MS);
  const time = entry.running ? ` in ${showDuration(timeoutMs)}` : "";
  const why =
    !port && isIn(pty.screen().lines)
      ? "The screen has it only in what you typed, or from before your last input"
      : "See the screen for why";
  return { text: withNotes(screen, `What you waited for did not come${time}. ${why}`), isError: true };
}

async function drive(entry: TerminalEntry, input: Input, context: Context): Promise<Reply> {
  const [{ id, pty, keyboard }, { action }] = [entry, input];
  if (action === "wait") return wait(entry, input, context);
  if (action === "close") await pty.close({ signal: context.signal });
  if (action === "close" || action === "screen") return { text: await showScreen(entry, input, context) };
  if (!entry.running) throw new ToolError(`Terminal ${id} has ended. Look at its screen, or start another.`);
  const sent = toSend(input);
  const warnOfCuts = typeof sent === "string" ? keyboard.type(sent) : void keyboard.press(sent);
  await settle(pty, 300, context);
  return { text: withNotes(await showScreen(entry, input, context), warnOfCuts?.()), program: entry };
}

export const terminalTool = builtIn({
  name: "terminal",
  description:
    "Drive an interactive program, such as a REPL or debugger, on a 120×40 terminal with bash's state. wait is for a text or pattern since your last input, or a port, or else until it asks for input or ends. Each action shows the screen.",
  input: terminalInput,
  readOnly: false,
  openWorld: true,
  plan(given, context) {
    const { shell, terminals } = context.session.commands;
    const input = withoutRepeats(given, context);
    const { action, pattern, port } = input;
    if (action === "start") {
      const command = need(input.command, "command", action);
      refuseStrays(action, input, TAKERS);
      return { input, command, cwd: shell.cwd, subject: `start ${labelOf(command)}` };
    }
    input.id = terminals.find(input.id)?.id ?? input.id;
    if (action !== "type" && action !== "press") {
      refuseStrays(action, input, TAKERS);
      return { input, onlyLooks: action !== "close" };
    }
    refuseStrays(action, { pattern, port }, TAKERS);
    const sent = toSend(input);
    // However the model put it, the host sees one spelling.
    const keys = typeof sent === "string" ? undefined : sent;
    const text = typeof sent === "string" ? sent.replace(/(?<=[^\r\n])\r$/, "") : undefined;
    const enter = (text !== undefined && text !== sent) || undefined;
    return {
      input: { ...input, action: keys ? ("press" as const) : ("type" as const), command: undefined, text, enter, keys },
      command: asTyped(text ?? sent),
      subject: `${action} ${labelOf(text ?? keys!.join(" "))}`,
    };
  },
  async run(input, context) {
    if (input.action === "start") return start(input, context);
    const entry = context.session.commands.terminals.get(input.id);
    return about(entry, await drive(entry, input, context), context);
  },
});
