// A host's own undo, of all the steps since a mark.
import { codedError } from "../../errors.js";
import { NESTED_TURN } from "../runtime/session.js";
import { unlessStopped } from "../runtime/stopping.js";
import type { Context } from "../runtime/tool.js";
import type { RewindResult } from "../types.js";
import type { History, Mark, Step } from "./history.js";
import { changesOf, pathsOf } from "./listing.js";
import { beginUndo } from "./recorder.js";
import { conflictIn, filesLeft, showDoubt, showSequel } from "./refusal.js";
import type { StepStore } from "./store.js";
import { showFailure, takeBack } from "./take-back.js";

/** The steps since `mark`, without those that an undo since then has cancelled, and without that undo. */
function netSteps(history: History, mark: Mark): Step[] {
  const [inEffect, undone] = [new Set(history.inEffect()), history.undoneSteps()];
  const since = history.steps.filter(({ number }) => number > mark.steps);
  const cancels = ({ undoes }: Step): boolean =>
    undoes?.steps.every((number) => number > mark.steps && undone.has(number)) ?? false;
  const chosen = new Set(since.filter((step) => inEffect.has(step) && !cancels(step)));
  // An undo that also reached back past the mark is taken back, so the steps that this brings back have to go again.
  for (const step of since.toReversed()) {
    const undo = undone.get(step.number);
    if (undo && chosen.has(undo)) chosen.add(step);
  }
  for (const step of since) {
    const isPart =
      step.undoes?.hasRest &&
      step.undoes.steps.some((number) => number > mark.steps && chosen.has(history.get(number)));
    if (isPart && inEffect.has(step)) chosen.add(step);
  }
  return since.filter((step) => chosen.has(step));
}

function conflict(reasons: string[], paths: string[]): Error {
  const message = `Nothing was rewound. ${reasons.join(".\n")}.\nWith force, it takes back the part that can be.`;
  return Object.assign(codedError("ERR_CONFLICT", message), { paths: [...new Set(paths)] });
}

async function rewindInTurn(mark: Mark, force: boolean, store: StepStore, context: Context): Promise<RewindResult> {
  const { history, workspace } = context.session;
  if (history.sequels.some(({ isOpen, number }) => isOpen && number > mark.sequels)) {
    await history.catchUp(() => store.look(context));
  }
  const steps = netSteps(history, mark);
  const sequels = history.sequels.filter(({ number, changed }) => number > mark.sequels && changed.count > 0);
  const doubted = steps.filter(({ doubt }) => doubt);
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
  return { step: undo.number, changes: (await changesOf(undo, store, context.signal)).changes, left };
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
