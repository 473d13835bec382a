// Names that look the same and are not, such as a Mac's screenshots, which have U+202F before "PM".
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const MAX_LOOKALIKES = 10;

/** Equal for names that differ only in kinds of space, quote or dash, in what is invisible, or in how accents are stored. */
export const plainly = (name: string): string =>
  /^[\0-\x7f]*$/.test(name)
    ? name
    : name
        .replace(/[‘’‚‛ʼ′´]/g, "'")
        .replace(/[“”„‟″]/g, '"')
        .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
        .normalize("NFKC")
        .replace(/[\p{Dash_Punctuation}−]/gu, "-");

/** For a search that is to find lookalikes too: `wildcard` in place of each character that has some. */
export const blurred = (text: string, wildcard: string): string => plainly(text).replace(/['" -]/g, wildcard);

/** In JSON quotes, which the tools read back, with an escape for each odd character that `other` lacks. */
export const spellOut = (name: string, other: string): string =>
  JSON.stringify(name).replace(/[^\0-\x7f]/gu, (character) =>
    other.includes(character) && plainly(character) === character
      ? character
      : character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );

export const exists = (path: string): Promise<boolean> =>
  lstat(path).then(
    () => true,
    () => false,
  );

/** The first part of an absolute path that does not exist. */
export async function firstMissing(path: string): Promise<string | undefined> {
  let missing;
  for (; dirname(path) !== path && !(await exists(path)); path = dirname(path)) missing = path;
  return missing;
}

/** Finds entries that look like a missing one. It lists each folder once, so make one for each call. */
export class Lookalikes {
  readonly #listings = new Map<string, Map<string, string[]>>();

  /** `confine` throws for a path that may not be looked into. */
  constructor(private readonly confine: (path: string) => Promise<string>) {}

  /** In the folder of `missing`. */
  async beside(missing: string): Promise<string[]> {
    const folder = dirname(missing);
    let listing = this.#listings.get(folder);
    if (!listing) {
      this.#listings.set(folder, (listing = new Map()));
      for (const name of await this.confine(folder)
        .then((real) => readdir(real))
        .catch(() => [])) {
        const key = plainly(name);
        listing.set(key, [...(listing.get(key) ?? []), name].slice(0, MAX_LOOKALIKES));
      }
    }
    const names = listing.get(plainly(basename(missing))) ?? [];
    return names.map((name) => join(folder, name)).filter((other) => other !== missing);
  }

  /** Any of the names in `path` may differ. */
  async of(path: string): Promise<string[]> {
    const missing = await firstMissing(path);
    if (missing === undefined) return [];
    const found = [];
    for (const twin of await this.beside(missing)) {
      await this.confine(twin);
      const other = twin + path.slice(missing.length);
      if (await exists(twin)) found.push(...((await exists(other)) ? [other] : await this.of(other)));
    }
    return found.sort();
  }
}
