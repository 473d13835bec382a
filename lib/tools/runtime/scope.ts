/** What one call of a tool has of its own, apart from the session that all share. */
export interface CallScope {
  signal: AbortSignal;
  /** How long the text may be. A longer one is cut in the middle. */
  maxChars: number;
  /** What is left of `maxWaitMs`. */
  timeLeftMs(): number;
  report(message: string): void;
  /** Passes live output on to the host. It never throws. */
  onOutput(text: string): void;
}
