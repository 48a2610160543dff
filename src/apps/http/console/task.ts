import { messageOf } from "../../../base/errors.js";
import { stateFolder } from "../../../base/state-folders.js";
import type { Portal } from "../../../portal/portal.js";
import type { Task } from "../../../store/work.js";
import { mergesOf, sinceLastSeen, unmergedRange } from "../../../tasks/review/ranges.js";
import { readRun } from "../../../tasks/runs/record.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import { createCache } from "./cache.js";
import { notFound } from "./reply.js";
import type { TaskDetail } from "./wire.js";
import { CACHE_TTL_MS, changesOf } from "./work.js";

type Changes = Pick<TaskDetail, "unmerged" | "since" | "merges">;

async function changesIn({ taskServices }: CheckoutContext, task: Task): Promise<Changes> {
  const merges = (await mergesOf(taskServices, task)).map((merged) => ({
    ...merged,
    approvedBy: merged.approvedBy ?? null,
  }));
  if (task.status !== "open") return { unmerged: null, since: null, merges };
  try {
    const unmerged = await unmergedRange(taskServices, task);
    return { unmerged, since: (await sinceLastSeen(taskServices, task.id, unmerged)) ?? null, merges };
  } catch (error) {
    const unavailable = task.elsewhere
      ? `Its worktree is on ${task.elsewhere}, and its branch shows here once it is pushed and fetched.`
      : `Git could not make its diff: ${messageOf(error)}`;
    return { unmerged: { unavailable }, since: null, merges };
  }
}

/** Returns a function that reads one task's notes, messages, latest checks and changes. What comes from git is cached. */
export function taskReader(portal: Portal): (id: string) => Promise<TaskDetail> {
  const { store } = portal;
  const diffs = createCache<Changes>(CACHE_TTL_MS);
  return async (id) => {
    const task = await store.tasks.get(id);
    if (!task) throw notFound("task");
    const messages = await store.messages.list(id);
    const [notes, stamps, changes] = await Promise.all([
      store.notes.list([{ scope: "task", subject: id }]),
      Promise.all((["verify", "review"] as const).map((kind) => store.stamps.latest({ kind, task: id }))),
      diffs(id, [...(await changesOf(store, task)), ...messages.map((message) => message.id)], async () =>
        changesIn(await portal.context(), task),
      ),
    ]);
    const evidence = stamps
      .filter((stamp) => stamp !== undefined)
      .map(({ kind, passed, summary, artifactId, createdAt }) => ({
        kind,
        passed: passed === 1,
        summary,
        artifactId,
        createdAt,
      }));
    return {
      title: task.title,
      target: task.target,
      hasRun: readRun(stateFolder(portal.repository), id) !== undefined,
      isOpen: task.status === "open",
      notes,
      evidence,
      messages,
      ...changes,
    };
  };
}
