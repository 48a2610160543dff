import * as z from "zod";
import { diffOfCheckpoint } from "../../../checkpoints/diff.js";
import { openHistory } from "../../../checkpoints/history.js";
import { listCheckpoints } from "../../../checkpoints/listing.js";
import type { Portal } from "../../../portal/portal.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import type { DataOf } from "../../../tools/types.js";
import { callAsPerson } from "./actions.js";
import { notFound, parseInput } from "./reply.js";
import type { Restored, Timeline } from "./wire.js";

const LIMIT = z.coerce.number().int().min(1).max(10_000).default(20);

export async function readTimeline({ taskServices }: CheckoutContext, task: string, query: unknown): Promise<Timeline> {
  const limit = parseInput(LIMIT, query);
  const checkpoints = listCheckpoints(await taskServices.checkpointDatabase(), task, limit + 1);
  return { checkpoints: checkpoints.slice(0, limit), hasMore: checkpoints.length > limit };
}

export async function readStep(portal: Portal, taskId: string, id: string): Promise<{ text: string }> {
  const task = await portal.store.tasks.get(taskId);
  if (!task) throw notFound("task");
  const context = await portal.context(task);
  return { text: context.mask(await diffOfCheckpoint(await openHistory(context.taskServices, context), id)) };
}

export async function restore(portal: Portal, task: string, body: unknown, caller: string): Promise<Restored> {
  const input = parseInput(z.strictObject({ id: z.string() }), body);
  const acted = await callAsPerson(portal, task, "checkpoint.restore", input, caller);
  if ("approvalId" in acted) return acted;
  // A person's call is not truncated, so the data has the tool's declared type.
  const { files, warnings = [] } = acted.data as DataOf<"checkpoint.restore">;
  return { files: files.length, warnings };
}
