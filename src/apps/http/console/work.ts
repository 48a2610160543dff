import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf, ToolError } from "../../../base/errors.js";
import { lazy } from "../../../base/waiting.js";
import type { Portal } from "../../../portal/portal.js";
import type { Store } from "../../../store/records.js";
import type { Task } from "../../../store/work.js";
import { readBranches, STREAM_PREFIX, streamNames } from "../../../tasks/branches.js";
import { openTasks } from "../../../tasks/lookup.js";
import { streamSummary } from "../../../tasks/overview.js";
import { type GitFacts, gitFactsOf, readRefs } from "../../../tasks/status/git-facts.js";
import { byUrgency, needsOutsideTasks } from "../../../tasks/status/needs.js";
import { readActivity, statusOfTask } from "../../../tasks/status/task-status.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import { createCache } from "./cache.js";
import type { Stream, TaskSummary, Work } from "./wire.js";

/** How long git results are cached. An edit made outside the portal, such as a person's, can take this long to show. */
export const CACHE_TTL_MS = 15_000;
const RECENT_CALLS = 30;
const RECENT_MERGES = 5;
const MAX_NOTES = 200;
const MAX_PARALLEL_TASKS = 4;
const RECENTLY_FINISHED = 20;
/** A reply waits this long for git. It then has what the store knows of the other tasks, and the page asks again. */
const GIT_WAIT_MS = 350;

/**
 * The cache's invalidation keys for a task: its record, and its recent calls that are not reads. Reads and other tasks'
 * calls are left out, so they never cause git to run again.
 */
export async function changesOf({ traces }: Store, task: Task): Promise<string[]> {
  const recent = await traces.list({ task: task.id, limit: RECENT_CALLS });
  const writes = recent.filter(({ effect }) => effect && effect !== "read");
  return [JSON.stringify(task), ...writes.map(({ id, status }) => `${id} ${status}`)];
}

async function streamsOf({ taskServices }: CheckoutContext): Promise<Stream[]> {
  if (!taskServices.repository.git) return [];
  // Before its first commit, a repository has no branches to read.
  const branches = await readBranches(taskServices).catch((error: unknown) =>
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

/** For each task, its changed files that other tasks have changed too. */
function overlapsIn(facts: Map<string, GitFacts | undefined>): (task: string) => TaskSummary["overlaps"] {
  const filesOf = (task: string) =>
    (facts.get(task)?.changes ?? []).flatMap(({ path, from }) => (from ? [from, path] : path));
  const tasksByFile = new Map<string, string[]>();
  for (const task of facts.keys())
    for (const file of filesOf(task)) tasksByFile.set(file, [...(tasksByFile.get(file) ?? []), task]);
  return (task) =>
    filesOf(task)
      .map((file) => ({ file, tasks: (tasksByFile.get(file) ?? []).filter((id) => id !== task) }))
      .filter(({ tasks }) => tasks.length > 0);
}

/** Returns a function that reads the Tasks view of one repository. Results from git are cached. */
export function workReader(portal: Portal, repository: string): () => Promise<Work> {
  const { store } = portal;
  const factsCache = createCache<GitFacts>(CACHE_TTL_MS);
  const streamLists = createCache<Stream[]>(CACHE_TTL_MS);
  const limited = pLimit(MAX_PARALLEL_TASKS);
  let known = new Map<string, GitFacts | undefined>();

  return async () => {
    const waited = sleep(GIT_WAIT_MS, undefined, { ref: false });
    const context = await portal.context();
    const { taskServices, mask } = context;
    const [open, finished, needs, activity, streamCalls] = await Promise.all([
      openTasks(portal),
      store.tasks.finished(RECENTLY_FINISHED),
      needsOutsideTasks(store),
      readActivity(taskServices),
      Promise.all(["stream.start", "stream.sync"].map((tool) => store.traces.list({ tool, status: "ok", limit: 1 }))),
    ]);
    const changes = await Promise.all(open.map((task) => changesOf(store, task)));
    const streams = await streamLists("", [JSON.stringify(open), ...streamCalls.flat().map(({ id }) => id)], () =>
      streamsOf(context),
    );
    const refs = lazy(() => readRefs(taskServices, open));
    const fresh = await Promise.all(
      open.map((task, index) =>
        Promise.race([
          factsCache(task.id, changes[index] ?? [], () =>
            limited(async () => gitFactsOf(taskServices, task, await refs())),
          ),
          waited,
        ]),
      ),
    );
    const facts = new Map(open.map(({ id }, index) => [id, fresh[index] ?? known.get(id)]));
    known = facts;
    const overlapsOf = overlapsIn(facts);
    const tasks = open.map(async (task): Promise<TaskSummary> => {
      const { id, elsewhere, pullRequest, createdAt } = task;
      const status = await statusOfTask(taskServices, task, activity, facts.get(id));
      const processes = status.processes.map((running) => ({ ...running, command: mask(running.command) }));
      return {
        ...status,
        id,
        repository,
        elsewhere,
        pullRequest,
        createdAt,
        processes,
        overlaps: overlapsOf(id),
        isLoading: !facts.get(id),
      };
    });
    const subjects = streams.map(({ name }) => ({ scope: "stream" as const, subject: name }));
    return {
      streams,
      tasks: await Promise.all(tasks),
      needs: needs.map((need) => ({ ...need, repository })),
      finished: finished.map(({ id, title, mergedAt, landedCommit }) => ({
        id,
        repository,
        title,
        isMerged: Boolean(mergedAt || landedCommit),
      })),
      notes: await store.notes.list([{ scope: "repo", subject: "" }, ...subjects], MAX_NOTES),
      isLoading: fresh.includes(undefined),
      problems: [],
    };
  };
}

/** The Tasks view of the picked repositories, the most urgent task first. Streams and notes are shown for a single one only. */
export async function joinWork(picked: { name: string; readWork(): Promise<Work> }[]): Promise<Work> {
  const problems: string[] = [];
  const read = async ({ name, readWork }: (typeof picked)[number]) =>
    readWork().catch((error: unknown) => {
      // One repository that cannot be read must not hide the others.
      if (picked.length === 1) throw error;
      problems.push(`${name} could not be read: ${messageOf(error)}`);
      return [];
    });
  const all = (await Promise.all(picked.map(read))).flat();
  const only = picked.length === 1 ? all[0] : undefined;
  return {
    streams: only?.streams ?? [],
    notes: only?.notes ?? [],
    tasks: all.flatMap(({ tasks }) => tasks).sort(byUrgency),
    needs: all.flatMap(({ needs }) => needs),
    finished: all.flatMap(({ finished }) => finished),
    isLoading: all.some(({ isLoading }) => isLoading),
    problems,
  };
}
