import pLimit from "p-limit";
import { ToolError } from "../../../base/errors.js";
import type { Portal } from "../../../portal/portal.js";
import type { Store } from "../../../store/records.js";
import type { Task } from "../../../store/work.js";
import { readBranches, STREAM_PREFIX, streamNames } from "../../../tasks/branches.js";
import { openTasks } from "../../../tasks/lookup.js";
import { changedFiles, streamSummary } from "../../../tasks/overview.js";
import { statusOfTask } from "../../../tasks/status/task-status.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import { createCache } from "./cache.js";
import type { Stream, TaskSummary, Work } from "./wire.js";

/** How long git results are cached. An edit made outside the portal, such as a person's, can take this long to show. */
export const CACHE_TTL_MS = 15_000;
const RECENT_CALLS = 30;
const RECENT_MERGES = 5;
const MAX_NOTES = 200;
const MAX_PARALLEL_TASKS = 4;

type TaskStatus = { summary: Omit<TaskSummary, "overlaps">; files: string[] };

/**
 * The cache's invalidation keys for a task: its record, and its recent calls that are not reads. Reads and other tasks'
 * calls are left out, so they never cause git to run again.
 */
export async function changesOf({ traces }: Store, task: Task): Promise<string[]> {
  const recent = await traces.list({ task: task.id, limit: RECENT_CALLS });
  const writes = recent.filter(({ effect }) => effect && effect !== "read");
  return [JSON.stringify(task), ...writes.map(({ id, status }) => `${id} ${status}`)];
}

async function statusOf({ taskServices, mask }: CheckoutContext, task: Task): Promise<TaskStatus> {
  const { id, title, stream, branch, target, path, elsewhere, pullRequest, createdAt } = task;
  // Ignore errors, so that one task that git cannot read does not hide the other tasks from the page.
  const [found, files] = await Promise.all([
    statusOfTask(taskServices, task).catch(() => undefined),
    changedFiles(taskServices, task).catch(() => []),
  ]);
  const summary = {
    ...{ id, title, stream, branch, target, path, elsewhere, pullRequest, createdAt },
    state: found?.state ?? "unknown",
    changedFiles: files.length,
    uncommittedFiles: found?.uncommittedFiles ?? 0,
    verification: found?.verification ?? null,
    verifying: found?.verifying ?? false,
    ports: found?.ports ?? [],
    processes: (found?.processes ?? []).map((running) => ({ ...running, command: mask(running.command) })),
  };
  return { summary, files };
}

async function streamsOf({ taskServices, git }: CheckoutContext): Promise<Stream[]> {
  if (!taskServices.repository.git) return [];
  // Before its first commit, a repository has no branches to read.
  const branches = await readBranches(git).catch((error: unknown) =>
    error instanceof ToolError && error.code === "CONFLICT" ? undefined : Promise.reject(error),
  );
  if (!branches) return [];
  return Promise.all(
    streamNames(branches).map(async (name) => {
      const merged = await taskServices.store.tasks.mergedInto(STREAM_PREFIX + name, RECENT_MERGES);
      const merges = merged.map(({ id, title, mergedAt }) => ({ id, title, mergedAt }));
      return { ...(await streamSummary(taskServices, branches, name)), merges };
    }),
  );
}

function withOverlaps(statuses: TaskStatus[]): TaskSummary[] {
  const tasksByFile = new Map<string, string[]>();
  for (const { summary, files } of statuses)
    for (const file of files) tasksByFile.set(file, [...(tasksByFile.get(file) ?? []), summary.id]);
  return statuses.map(({ summary, files }) => ({
    ...summary,
    overlaps: files
      .map((file) => ({ file, tasks: (tasksByFile.get(file) ?? []).filter((id) => id !== summary.id) }))
      .filter(({ tasks }) => tasks.length > 0),
  }));
}

/** Returns a function that reads the Tasks view: open tasks, streams and notes. Results from git are cached. */
export function workReader(portal: Portal): () => Promise<Work> {
  const { store } = portal;
  const statuses = createCache<TaskStatus>(CACHE_TTL_MS);
  const streamLists = createCache<Stream[]>(CACHE_TTL_MS);
  const limited = pLimit(MAX_PARALLEL_TASKS);
  const cachedStatus = async (task: Task) =>
    statuses(task.id, await changesOf(store, task), () =>
      limited(async () => statusOf(await portal.context(task), task)),
    );

  return async () => {
    const [open, streamCalls] = await Promise.all([
      openTasks(portal),
      Promise.all(["stream.start", "stream.sync"].map((tool) => store.traces.list({ tool, status: "ok", limit: 1 }))),
    ]);
    const changes = [JSON.stringify(open), ...streamCalls.flat().map(({ id }) => id)];
    const [streams, tasks] = await Promise.all([
      streamLists("", changes, async () => streamsOf(await portal.context())),
      Promise.all(open.map(cachedStatus)),
    ]);
    const subjects = streams.map(({ name }) => ({ scope: "stream" as const, subject: name }));
    const notes = await store.notes.list([{ scope: "repo", subject: "" }, ...subjects], MAX_NOTES);
    return { streams, tasks: withOverlaps(tasks), notes };
  };
}
