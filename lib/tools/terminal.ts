import { PtySession } from "../index.js";
import { labelOf, type TerminalEntry } from "./runtime/commands.js";
import { showDuration } from "./runtime/duration.js";
import { ToolError } from "./runtime/failure.js";
import { boolean, choice, list, required, text, type InputOf } from "./runtime/input.js";
import { Keyboard } from "./runtime/keyboard.js";
import { withNotes } from "./runtime/output.js";
import { defineTool, type Context, type Reply } from "./runtime/tool.js";
import {
  endOf,
  LAST_PROBE_MS,
  matcherOf,
  need,
  settle,
  waitFor,
  waitForInput,
  waitInput,
  waitTime,
} from "./runtime/waiting.js";

/** An `&` that is no part of `&&` or of a redirection. */
const STARTS_IN_BACKGROUND = /[^&<>|]&(?![&>])/;

async function showScreen(
  entry: TerminalEntry,
  { signal }: Context,
  { withScrollback, probeMs }: { withScrollback?: boolean; probeMs?: number } = {},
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

async function start(command: string, context: Context): Promise<Reply> {
  const { shell, terminals } = context.session.commands;
  terminals.checkRoom();
  const pty = new PtySession();
  const ended = pty.start({ from: shell, command, screen: true, scrollback: 1000 });
  const entry = terminals.add((id) => ({
    id,
    name: `terminal ${id}`,
    command,
    pty,
    keyboard: new Keyboard(pty),
    running: true,
  }));
  const done = ended.then((result) => (entry.result = result)).finally(() => (entry.running = false));
  try {
    await Promise.race([done, settle(pty, 500, context)]);
    const text = await showScreen(entry, context);
    const note =
      !entry.running &&
      STARTS_IN_BACKGROUND.test(command) &&
      "Whatever it left running has ended with it. For a server, use bash with background=true";
    return { text: withNotes(text, note), program: entry };
  } catch (error) {
    await pty.close();
    // A failure to start says more than the wait that it broke.
    await done;
    throw error;
  }
}

async function wait(entry: TerminalEntry, input: InputOf<typeof waitInput>, context: Context): Promise<Reply> {
  const [{ pty, keyboard }, { signal }] = [entry, context];
  const [{ port }, matches, timeoutMs] = [input, matcherOf(input), waitTime(input.timeout_ms, context)];
  if (!port && !matches) {
    const isOver =
      (await waitForInput(pty, signal, timeoutMs)) ?? (await waitFor(pty, { idleMs: 1000 }, timeoutMs, signal));
    const text = await showScreen(entry, context, isOver ? {} : { probeMs: LAST_PROBE_MS });
    return { text: withNotes(text, !isOver && entry.running && `The wait ended after ${showDuration(timeoutMs)}`) };
  }
  // The cursor's line keeps its spaces, which a pattern that ends in `$` does not expect.
  const isIn = (lines: string[]): boolean =>
    matches!(lines.join("\n")) || matches!(lines.map((line) => line.trimEnd()).join("\n"));
  const isMet = await waitFor(pty, port ? { port } : () => isIn(keyboard.answer()), timeoutMs, signal);
  if (isMet) return { text: await showScreen(entry, context) };
  const screen = await showScreen(entry, context, { probeMs: LAST_PROBE_MS });
  const time = entry.running ? ` in ${showDuration(timeoutMs)}` : "";
  const why =
    !port && isIn(pty.screen().lines)
      ? "The screen has it only in what you typed, or from before your last input"
      : "See the screen for why";
  return { text: withNotes(screen, `What you waited for did not come${time}. ${why}`), isError: true };
}

export const terminalTool = defineTool({
  name: "terminal",
  description:
    "Drive an interactive program, such as a REPL, a debugger or an installer, on a terminal of 120×40. start runs a command with the state of bash. type types text, and press presses keys. wait waits for a text or a pattern in the output since your last input, or for a port, or else until the program asks for input or ends. screen only looks. close ends it. Each shows the screen.",
  input: {
    action: required(choice(["start", "type", "press", "wait", "screen", "close"], "What to do")),
    id: text("The terminal's number, if several are running", "terminal", "terminal_id"),
    command: text("For start: the command", "cmd"),
    ...waitInput,
    enter: boolean("For type: press Enter after the text"),
    keys: list((text) => text.match(/[^\s,]+/g) ?? [], "For press: such as Down Enter, Tab, Escape or Ctrl+C", "key"),
    scrollback: boolean("For screen: include the rows that have scrolled away"),
  },
  readOnly: false,
  openWorld: true,
  plan({ action, command, text, keys }) {
    const runs = (typed: string): { command: string; subject: string } => ({
      command: typed,
      subject: `${action} ${labelOf(typed)}`,
    });
    if (action === "start") return runs(need(command, "command", action));
    if (action === "type") return runs(need(text, "text", action));
    return action === "press" ? runs(need(keys, "keys", action).join(" ")) : {};
  },
  async run(input, context) {
    const { action } = input;
    if (action === "start") return start(input.command!, context);
    const entry = context.session.commands.terminals.get(input.id);
    const { id, pty, keyboard } = entry;
    if (action === "wait") return wait(entry, input, context);
    if (action === "close") await pty.close({ signal: context.signal });
    if (action === "close" || action === "screen")
      return { text: await showScreen(entry, context, { withScrollback: input.scrollback }) };
    if (!entry.running) throw new ToolError(`Terminal ${id} has ended. Look at its screen, or start another.`);
    if (action === "press") keyboard.press(input.keys!);
    const warnOfCuts = action === "type" ? keyboard.type(input.text! + (input.enter ? "\r" : "")) : undefined;
    await settle(pty, 300, context);
    return { text: withNotes(await showScreen(entry, context), warnOfCuts?.()), program: entry };
  },
});
