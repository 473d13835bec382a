/** Servers also quote it with `'`, and leave out the `;` before it. */
export function charsetOf(contentType: string | null | undefined): string | undefined {
  return /[;,\s]charset\s*=[\s"']*([\w.:-]+)/i.exec(contentType ?? "")?.[1];
}
