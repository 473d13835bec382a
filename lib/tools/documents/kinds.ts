// Whether a file may be a document, before the reader is started for it.
import { ToolError } from "../runtime/failure.js";

export const HEAD_BYTES = 1024;

export const hasDocumentName = (name: string): boolean => /\.(pdf|ipynb|(doc|xls|ppt)[xm]?)$/i.test(name);

/** Text that is put into such a file, or under such a name, leaves a file that no program opens. */
export function refuseAsText(path: string): void {
  if (!/\.(pdf|(doc|xls|ppt)[xm])$/i.test(path)) return;
  const advice = "Make or change it with a program or a library, through bash";
  throw new ToolError(
    `${path} is a PDF or an Office file by its name, and this tool writes only text, so nothing was written. ${advice}.`,
  );
}

/** Only a notebook is also text. The reader says what any other archive is. */
export function documentKindOf(bytes: Buffer, name: string): "notebook" | "binary" | undefined {
  const head = bytes.toString("latin1", 0, HEAD_BYTES);
  const isContainer = head.startsWith("PK\x03\x04") || head.startsWith("\xd0\xcf\x11\xe0");
  if (isContainer || (/\.pdf$/i.test(name) ? /^[^<]*%PDF-\d/ : /^\s*%PDF-\d/).test(head)) return "binary";
  // A site that shows a notebook has its name in the address of a web page.
  return (/\.ipynb$/i.test(name) && !/^\s*</.test(head)) ||
    /^\s*{\s*"cells":\s*\[\s*{\s*"(cell_type|attachments)"/.test(head)
    ? "notebook"
    : undefined;
}
