import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { ToolError } from "../../base/errors.js";
import { isWithin, locate, relativePath, requireRoot } from "../../base/files/paths.js";
import { byCodePoint, listPaths } from "../../base/text.js";
import { scanOrRefuse, withCheckpointOfPaths, withFiles } from "../../checkpoints/checkpoint.js";
import type { History } from "../../checkpoints/history.js";
import { ownerOf, uncancellable } from "../../checkpoints/history.js";
import type { Step } from "../../checkpoints/journal.js";
import { checkpointId, entriesAfter, findStep, firstStepSince, stepOfTrace } from "../../checkpoints/journal.js";
import { wholeOrNothing } from "../../checkpoints/restoring/interrupted.js";
import type { RestorePlan } from "../../checkpoints/restoring/plan.js";
import { commitsSince, planRecovery, planRestore } from "../../checkpoints/restoring/plan.js";
import { writeVersions } from "../../checkpoints/restoring/write.js";
import { reachableEntry } from "../../checkpoints/scanning/read-file.js";
import { lineageOf } from "../../checkpoints/scanning/walk.js";
import { defineTool } from "../define.js";
import type { CheckoutContext } from "../tool-context.js";
import { findTrace } from "../trace/lookup.js";

const input = z
  .strictObject({
    id: z.string().min(1).optional().describe("From checkpoint.list."),
    before: z.string().min(1).optional().describe("In its place, the traceId of the first call to undo."),
    paths: z.array(z.string().min(1)).min(1).optional().describe("Only these files and folders."),
  })
  .refine(({ id, before }) => !id !== !before, "give either id or before");

/** The checkpoint before a call. A call such as `batch` has none of its own, so it gets the first one after it began. */
async function stepBefore(traceId: string, history: History, { store }: CheckoutContext): Promise<Step> {
  const own = stepOfTrace(history.db, traceId);
  if (own) return own;
  const { id, task, startedAt } = await findTrace(traceId, store);
  const owner = task ?? (history.task ? "main" : ownerOf(history));
  const step = stepOfTrace(history.db, id) ?? firstStepSince(history.db, owner, startedAt);
  if (step) return step;
  throw new ToolError("NOT_FOUND", "No call has changed a file since that one, or its checkpoint has been deleted.", {
    next: "See checkpoint.list.",
  });
}

/** Throws if the step belongs to another checkout that still exists. It can be restored only there. */
async function refuseIfInUse({ id, owner, root }: Step, { store }: CheckoutContext): Promise<void> {
  const task = await store.tasks.get(owner);
  const isWorktree = !task && owner === root;
  if (task ? task.status === "finished" : owner !== "main" && !(isWorktree && existsSync(root))) return;
  const taskSession = task?.id ?? "none";
  throw new ToolError("CONFLICT", `${checkpointId(id)} belongs to ${task ? `the task ${task.id}` : root}.`, {
    next: isWorktree ? "Restore it from that folder." : `Repeat the call with taskSession "${taskSession}".`,
    data: isWorktree ? null : { taskSession },
  });
}

/** A path as checkpoints name it. A link in it is not followed, because the checkpoint may have a folder there. */
function writtenPath({ root, checkout }: CheckoutContext, path: string): string {
  const absolute = resolve(root, path);
  return isWithin(root, absolute) ? relativePath(root, absolute) || "." : locate(checkout, path).path;
}

/** Throws if a path names nothing, now or in the checkpoints, since it is then a slip or a pattern. */
function refuseUnknownPaths({ db, checkout }: History, step: Step, paths: string[]): void {
  const missing = paths.filter((path) => !reachableEntry(join(checkout.root, path)));
  if (missing.length === 0) return;
  const known = new Set(entriesAfter(db, step.checkout, 0).flatMap(({ path }) => lineageOf(path)));
  const unknown = missing.filter((path) => !known.has(path));
  if (unknown.length > 0)
    throw new ToolError(
      "NOT_FOUND",
      `Nothing was restored: neither the checkout nor a checkpoint has ${listPaths(unknown)}.`,
      {
        next: "Name files or folders, without wildcards. checkpoint.list shows what has changed.",
      },
    );
}

const plan = ({ id, before = "", paths = [] }: z.output<typeof input>, context: CheckoutContext) =>
  withFiles(context.taskServices, context, async (history): Promise<RestorePlan> => {
    requireRoot(context.root);
    await scanOrRefuse(history);
    const step = id ? findStep(history.db, id) : await stepBefore(before, history, context);
    const named = paths.map((path) => writtenPath(context, path));
    if (step.checkout !== history.id) await refuseIfInUse(step, context);
    refuseUnknownPaths(history, step, named);
    if (step.checkout !== history.id) return planRecovery(history, step, named);
    const { targets, warnings } = await planRestore(history, step, named);
    return { targets, warnings: [...(await commitsSince(history, step)), ...warnings] };
  });

export default defineTool({
  name: "checkpoint.restore",
  description: "Undo a call and all later ones: put the files back as they were at its checkpoint.",
  effect: "write",
  traits: { runsPrograms: false },
  input,
  example: { id: "ckp_1", paths: ["src"] },
  notes:
    "It changes files only, never commits or the index, and can itself be undone. In the main checkout, it leaves alone the files that only a person has changed.",
  keywords: "revert roll back rewind recover lost overwritten deleted work mistake bad command sed rm",
  plan,
  footprint: ({ targets }) => ({ writes: targets.map(({ path }) => path), checkouts: [] }),
  preview: ({ targets, warnings }) =>
    [...targets.map(({ path, version }) => `${version ? "Restore" : "Delete"} ${path}`), ...warnings].join("\n") ||
    "No file would change.",
  run: ({ targets, warnings }, context) =>
    withFiles(context.taskServices, context, async (history) => {
      requireRoot(context.root);
      const call = { tool: "checkpoint.restore", traceId: context.traceId };
      const paths = targets.map(({ path }) => path).sort(byCodePoint);
      const intended = new Map(targets.map(({ path, version }) => [path, version?.content ?? null]));
      const { undo, failed } = await withCheckpointOfPaths(history, call, paths, async (undo) => {
        const write = () => writeVersions(uncancellable(history), targets);
        return { undo, failed: new Set(await wholeOrNothing(history, call.tool, intended, write)) };
      });
      const files = paths.filter((path) => !failed.has(path));
      const notes = [
        ...warnings,
        ...(failed.size > 0
          ? [`Not restored, since other files are in the way or the content is gone: ${listPaths([...failed])}.`]
          : []),
        ...(paths.length === 0 ? ["No file needed restoring."] : []),
      ];
      return { files, ...(files.length > 0 && { undo }), ...(notes.length > 0 && { warnings: notes }) };
    }),
});
