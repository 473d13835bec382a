/** How far two texts have the same lower-cased words, from 0 to 1. */
export function wordF1(found: string, expected: string): number {
  const words = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  const [foundWords, expectedWords] = [words(found), words(expected)];
  const unmatched = new Map<string, number>();
  for (const word of expectedWords) unmatched.set(word, (unmatched.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of foundWords) {
    const count = unmatched.get(word) ?? 0;
    if (count > 0) shared++;
    unmatched.set(word, count - 1);
  }
  return (2 * shared) / Math.max(1, foundWords.length + expectedWords.length);
}
