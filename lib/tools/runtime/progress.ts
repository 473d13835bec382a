// Tells the host how a long call is getting on.
import { outsideFence } from "../../fence.js";
import { headOf } from "./output.js";

const INTERVAL_MS = 250;
const HEARTBEAT_MS = 5000;

export type OnProgress = (update: { progress: number; message: string }) => unknown;

/** A host's callback that can neither fail a call nor hold it up. */
export function harmless<T>(callback: ((value: T) => unknown) | undefined): (value: T) => void {
  const call = async (value: T): Promise<unknown> => await outsideFence(() => callback?.(value));
  return (value) => void call(value).catch(() => {});
}

export function reportProgress(onProgress: OnProgress | undefined): {
  report(message: string): void;
  end(): void;
} {
  let [progress, message, sent, sentAt] = [0, "Working", "Working", performance.now()];
  const send = (): void => {
    if (message === sent && performance.now() - sentAt < HEARTBEAT_MS - INTERVAL_MS) return;
    [sent, sentAt] = [message, performance.now()];
    harmless(onProgress)({ progress: ++progress, message });
  };
  const timer = onProgress && setInterval(send, INTERVAL_MS);
  return { report: (latest) => (message = headOf(latest, 200) || message), end: () => clearInterval(timer) };
}
