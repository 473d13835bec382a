// What xterm sends for a key.
import { codedError, invalidType, show } from "../errors.js";

const [SHIFT, ALT, CTRL] = [1, 2, 4];

const table = <T>(entries: Record<string, T>): Map<string, T> => new Map(Object.entries(entries));

const MODIFIERS = table({ shift: SHIFT, alt: ALT, meta: ALT, option: ALT, ctrl: CTRL, control: CTRL });
const OTHER_NAMES = table({ return: "enter", esc: "escape", del: "delete", pgup: "pageup", pgdn: "pagedown" });
const CHARACTERS = table({ enter: "\r", tab: "\t", escape: "\x1b", backspace: "\x7f", space: " " });
/** The last letter of each. They alone depend on the program's mode. */
const CURSOR_KEYS = table({ up: "A", down: "B", right: "C", left: "D", home: "H", end: "F" });
const LETTERED_KEYS = table({ f1: "P", f2: "Q", f3: "R", f4: "S" });
const NUMBERED_KEYS = table({
  ...{ insert: 2, delete: 3, pageup: 5, pagedown: 6 },
  ...{ f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 },
});
/** With Ctrl, apart from the letters and `@[\]^_`. */
const CONTROLS = table({ " ": "\0", "/": "\x1f", "?": "\x7f", "\x7f": "\b", "\r": "\r", "\t": "\t" });

/** `key` is a name such as `Down` or a single character, after any of `Ctrl+`, `Alt+` and `Shift+`. */
export function encodeKey(key: string, hasApplicationCursorKeys: boolean): string {
  if (typeof key !== "string") throw invalidType("key", "a string", key);
  let [base, held] = [key, 0];
  for (let prefix; (prefix = /^([a-z]+)[+-](?=.)/is.exec(base)) && MODIFIERS.has(prefix[1]!.toLowerCase());) {
    held |= MODIFIERS.get(prefix[1]!.toLowerCase())!;
    base = base.slice(prefix[0].length);
  }
  const spelled = base.toLowerCase().replace(/^arrow/, "");
  const name = OTHER_NAMES.get(spelled) ?? spelled;

  const letter = CURSOR_KEYS.get(name) ?? LETTERED_KEYS.get(name);
  if (letter && held) return `\x1b[1;${held + 1}${letter}`;
  if (letter) return (hasApplicationCursorKeys || LETTERED_KEYS.has(name) ? "\x1bO" : "\x1b[") + letter;
  if (NUMBERED_KEYS.has(name)) return `\x1b[${NUMBERED_KEYS.get(name)}${held ? `;${held + 1}` : ""}~`;

  let text = CHARACTERS.get(name) ?? /^.$/su.exec(base)?.[0];
  if (text && held & CTRL)
    text = /^[@-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 31) : CONTROLS.get(text);
  if (text === undefined) {
    const takes = 'a key such as "Enter", "Down", "F5", "q" or "Ctrl+C"';
    throw codedError("ERR_INVALID_ARG_VALUE", `Invalid key: expected ${takes}, got ${show(key)}; use write for text`);
  }
  if (held & SHIFT) text = name === "tab" ? "\x1b[Z" : text.toUpperCase();
  // `Alt+F` names the key, as `Ctrl+C` does, and not the capital.
  else if (held & ALT) text = text.toLowerCase();
  return held & ALT ? `\x1b${text}` : text;
}
