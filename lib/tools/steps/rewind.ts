// A host's own undo, of all the steps since a mark.
import { codedError } from "../../errors.js";
import { NESTED_TURN } from "../runtime/session.js";
import { unlessStopped } from "../runtime/stopping.js";
import type { Context } from "../runtime/tool.js";
import type { RewindResult } from "../types.js";
import type { Mark } from "./history.js";
import { filesOf, firstChangesOf, pathsOf } from "./listing.js";
import { beginUndo } from "./recorder.js";
import { conflictIn, filesLeft, showDoubt, showSequel } from "./refusal.js";
import type { StepStore } from "./store.js";
import { showFailure, takeBack } from "./take-back.js";

function conflict(reasons: string[], paths: string[]): Error {
  const message = `Nothing was rewound. ${reasons.join(".\n")}.\nWith force, it takes back the part that can be.`;
  return Object.assign(codedError("ERR_CONFLICT", message), { paths: [...new Set(paths)] });
}

async function rewindInTurn(mark: Mark, force: boolean, store: StepStore, context: Context): Promise<RewindResult> {
  const { history, workspace } = context.session;
  if (history.sequels.some(({ isOpen, number }) => isOpen && number > mark.sequels)) {
    await history.catchUp(() => store.look(context));
  }
  // Undos too, with what they took back: only all of them together lead from the mark to now.
  const steps = history.steps.filter(({ number }) => number > mark.steps);
  const sequels = history.sequels.filter(({ number, changed }) => number > mark.sequels && changed.count > 0);
  const doubted = history.inEffect().filter(({ number, doubt }) => number > mark.steps && doubt);
  const forgotten = (history.steps[0]?.number ?? 0) - 1 - mark.steps;
  const passedOver = [
    ...(forgotten > 0 ? [`The first ${forgotten} steps since the mark are too long ago`] : []),
    ...sequels.filter(({ step }) => !step).map((sequel) => showSequel(sequel, workspace)),
  ];
  const isBarred = !force && passedOver.length + doubted.length > 0;
  const { undone, outside, undo } = await takeBack({ steps, force, isBarred }, context);
  const left = [...passedOver, ...outside, ...filesLeft(steps, undone, workspace)];
  if (!undone.hasGoneAhead) {
    const names = [...Object.values(undone.obstacles), ...sequels.map(({ changed }) => changed)];
    throw conflict(
      [...conflictIn(undone, [], workspace), ...doubted.slice(-3).map((step) => showDoubt(step, workspace)), ...left],
      [...names.flatMap(({ first }) => first), ...(await pathsOf(doubted, undefined, store, context.signal))],
    );
  }
  if (undone.failure !== null) throw codedError("EIO", showFailure(undone));
  if (!undo) return { changes: [], left };
  // The files are back, so it is past stopping and past failing.
  const changes = await filesOf([undo], undefined, store, context.session.closing).catch(() => firstChangesOf(undo));
  return { step: undo.number, changes, left };
}

export async function rewind(mark: Mark, force: boolean, context: Context): Promise<RewindResult> {
  const { session, signal } = context;
  if (!session.store) throw codedError("ERR_UNSUPPORTED", "Failed to rewind: checkpoints are turned off");
  if (session.isInsideTurn) throw codedError("ERR_INVALID_STATE", NESTED_TURN);
  const turn = session.writeQueue.reserve();
  try {
    if (turn.ready) await unlessStopped(turn.ready, signal);
    await session.commandRecorder.finishLast(context);
    const recording = await beginUndo(context);
    return await rewindInTurn(mark, force, session.store, context).finally(() => recording.end(undefined));
  } finally {
    turn.release();
  }
}
