import { checkoutAt } from "../../base/git/repository.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { Decided } from "../decide.js";
import type { InFlight } from "../in-flight.js";

/** Runs `work` after making a checkpoint of each checkout that it can change. */
export async function withCheckpoints<T>(
  { call }: InFlight,
  context: CheckoutContext,
  { action, verdict }: Decided,
  work: () => Promise<T>,
): Promise<T> {
  const { tool, traits, footprint } = action;
  const { checkouts = traits.checkout === "files" ? [context.root] : [], startsProcess = false } = footprint;
  if (checkouts.length === 0) return work();
  const { withCheckpoint } = await import("../../checkpoints/checkpoint.js");
  const { taskServices } = context;
  const wrap = (inner: () => Promise<T>, root: string) => () => {
    const isOwn = root === context.root;
    const location = isOwn ? context : { checkout: checkoutAt(root, taskServices.stateFolder), task: null };
    const options = { named: (isOwn && verdict.named) || [], isBackground: startsProcess };
    return withCheckpoint(taskServices, location, { tool, traceId: call.traceId }, options, inner);
  };
  return checkouts.reduce(wrap, work)();
}
