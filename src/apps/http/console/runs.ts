import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import type { Portal } from "../../../portal/portal.js";
import { describeUsage, readRunLog } from "../../../tasks/runs/log.js";
import { runOf, stopRun } from "../../../tasks/runs/runs.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import type { DataOf } from "../../../tools/types.js";
import { startTaskWithHost } from "../../run/start.js";
import { callAsPerson } from "./actions.js";
import { notFound, parseInput } from "./reply.js";
import type { RunDetail } from "./wire.js";

const NEW_TASK = z.strictObject({
  title: z.string(),
  host: z.string(),
  prompt: z.string().optional(),
  stream: z.string().optional(),
});
const LIMIT = z.coerce.number().int().min(1).max(100_000).default(12);

export async function newTask(portal: Portal, body: unknown, caller: string): Promise<{ id: string }> {
  const { taskSession } = await startTaskWithHost(
    portal,
    { ...parseInput(NEW_TASK, body), args: [] },
    async (input) => {
      // A yes would start the task without its host, so the person repeats this instead.
      const acted = await callAsPerson(portal, "none", "task.start", input, caller, { runsOnApproval: false });
      if ("approvalId" in acted)
        throw new ToolError("DENIED", "Starting a task needs an approval here.", {
          next: "Give it under Approvals, and start the task again.",
        });
      // A person's call is not truncated, so the data has the tool's declared type.
      return acted.data as DataOf<"task.start">;
    },
  );
  return { id: taskSession };
}

async function taskWithRun({ store, taskServices }: CheckoutContext, id: string) {
  const run = (await store.tasks.get(id)) && runOf(taskServices, id);
  return run ?? Promise.reject(notFound("run"));
}

export async function readRunDetail(context: CheckoutContext, id: string, query: unknown): Promise<RunDetail> {
  const limit = parseInput(LIMIT, query);
  const { host, state, summary = "", usage } = await taskWithRun(context, id);
  const { entries } = readRunLog(context.taskServices.stateFolder, id);
  return {
    host,
    state,
    summary,
    usage: describeUsage(usage),
    entries: entries.slice(-limit),
    hasMore: entries.length > limit,
  };
}

export async function stop(context: CheckoutContext, id: string): Promise<object> {
  await taskWithRun(context, id);
  return { wasActive: await stopRun(context.taskServices, id) };
}
