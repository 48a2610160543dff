// Which two commits or trees a person compares, to see a task's work.

import { gitIn, resolveCommit } from "../../base/git/git.js";
import type { Approval } from "../../store/approval-records.js";
import type { Task } from "../../store/work.js";
import { hasWorktree, refOf } from "../lookup.js";
import { forkPoint } from "../overview.js";
import { mainGit, type TaskServices } from "../services.js";
import { workingTree } from "../verification/evidence.js";
import type { Range } from "./diff.js";

const DELIVERING_TOOLS = ["task.merge", "task.push", "task.pr"];

export interface Merged extends Range {
  at: number;
  /** Null if nobody was asked, and undefined if that is not known. */
  approvedBy: string | null | undefined;
}

/** What the task has merged, oldest first. */
export async function mergesOf(services: TaskServices, task: Task): Promise<Merged[]> {
  const merges = (await services.store.merges.list(task.id)).flatMap(
    ({ fromCommit, toCommit, createdAt, approvedBy }) =>
      fromCommit && toCommit ? { from: fromCommit, to: toCommit, at: createdAt, approvedBy } : [],
  );
  const to = task.landedCommit ?? task.mergedCommit;
  if (merges.length > 0 || !to) return merges;
  // A merge with no record of its own, such as a pull request's.
  const git = mainGit(services);
  const subject = (await git.attempt(["log", "-1", "--format=%s", to, "--"])).stdout.text;
  const from = subject.startsWith(`Merge ${task.branch}: `) ? await resolveCommit(git, `${to}^`) : undefined;
  return [
    {
      from: from ?? task.syncedCommit ?? task.baseCommit,
      to,
      at: task.mergedAt ?? task.createdAt,
      approvedBy: undefined,
    },
  ];
}

/** All that an open task changes and has not merged, committed or not. `commit` is that of its branch. */
export async function unmergedRange(services: TaskServices, task: Task): Promise<Range & { commit: string }> {
  const git = mainGit(services);
  const [from, commit] = await Promise.all([
    forkPoint(services, task),
    git.output(["rev-parse", "--verify", await refOf(git, task)]),
  ]);
  const to = hasWorktree(task) ? await workingTree(gitIn(task.path, services.signal)) : commit.trim();
  return { from, to, commit: commit.trim() };
}

export interface Since extends Range {
  what: "review" | "request";
  at: number;
}

/**
 * What has changed in `now` since a person last saw the task: in a review, or in a request before `request`. Undefined if they
 * have not seen it, or have seen only this commit.
 */
export async function sinceLastSeen(
  services: TaskServices,
  task: string,
  now: Range & { commit: string },
  request?: Approval,
): Promise<Since | undefined> {
  const { store } = services;
  const git = mainGit(services);
  const [requests, messages] = await Promise.all([
    request ? store.approvals.ofTask(task, DELIVERING_TOOLS) : [],
    store.messages.list(task),
  ]);
  const looks = [
    ...requests.map(({ details, createdAt }) => ({
      what: "request" as const,
      commit: details.delivery?.to,
      at: createdAt,
    })),
    ...messages.map(({ reviewedCommit, createdAt }) => ({
      what: "review" as const,
      commit: reviewedCommit,
      at: createdAt,
    })),
  ].filter(({ commit, at }) => commit && (request ? commit !== now.commit && at < request.createdAt : true));
  const last = looks.sort((a, b) => b.at - a.at)[0];
  if (!last?.commit || !(await resolveCommit(git, last.commit))) return undefined;
  // The task may have taken in its target since. Those changes are not the task's, so add them to the earlier side too.
  const { exitCode, stdout } = await git.attempt([
    "merge-tree",
    "--write-tree",
    "--no-messages",
    last.commit,
    now.from,
  ]);
  return { what: last.what, at: last.at, from: exitCode === 0 ? stdout.text.trim() : last.commit, to: now.to };
}
