// Holds what a file tool or an undo may change, and afterwards records what it did change. A failure here never fails the call.
import type { Context, RunContext } from "../runtime/tool.js";
import { announce, writtenBy } from "./neighbours.js";
import { describeFailedSave, ranWithout, WAITING, type Recording } from "./recording.js";

export async function beginWrites(label: string, { session, writes, signal, report }: RunContext): Promise<Recording> {
  const { store, history, knowledge } = session;
  const paths = writes.map(({ path }) => path);
  report(WAITING);
  const [held] = await Promise.allSettled([store?.hold(paths, label, signal)]);
  report("Working");
  const activity = { paths, isFileTool: true, storeKey: held.status === "fulfilled" ? store?.key : undefined };
  const leave = announce(activity);
  return {
    async end(reply) {
      const wrote = reply?.wrote ?? [];
      const replaced = new Map(writes.map(({ path, version }) => [path, version]));
      activity.paths = wrote.map(({ path }) => path);
      leave();
      knowledge.wrote(wrote, writes);
      if (!store) return undefined;
      try {
        if (held.status === "rejected") throw held.reason;
        const files = await store.record(
          held.value!,
          Object.fromEntries(wrote.map((file) => [file.path, file.version])),
          label,
        );
        return files ? history.add({ label, files }) : undefined;
      } catch (error) {
        // A patch may also change a mode alone, or remove a link.
        const isUnchanged = wrote.every(
          ({ path, version, isAuthored }) => isAuthored && replaced.get(path) === version,
        );
        return isUnchanged ? undefined : history.add({ label, whyNotHeld: ranWithout(describeFailedSave(error)) });
      } finally {
        store.pruneSoon();
      }
    },
  };
}

/** The tool adds the step itself, as it knows what that takes back. */
export async function beginUndo({ session, signal }: Context): Promise<Recording> {
  const { history, knowledge, workspace, closing } = session;
  const [previous, catchUp] = [history.steps.at(-1), await knowledge.follow(signal)];
  const leave = announce({ paths: [workspace.root], isFileTool: false });
  return {
    async end() {
      const company = leave();
      if (history.steps.at(-1) === previous) return undefined;
      await catchUp(writtenBy(company), closing).catch(() => {});
      return history.steps.at(-1);
    },
  };
}
