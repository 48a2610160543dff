// What git says about a task. Apart from one `git status`, all of it is cached by the commits and files that it rests on.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { fileFingerprint, readSmallText } from "../../base/formats/small-text.js";
import { listChanges } from "../../base/git/changes.js";
import { gitIn } from "../../base/git/git.js";
import { type GitStatus, readStatus } from "../../base/git/status.js";
import { randomHex, sha256 } from "../../base/hash.js";
import type { Task } from "../../store/work.js";
import { hasLanded, statusCacheOf } from "../life-cycle/recovery.js";
import { hasWorktree, refOf } from "../lookup.js";
import { forkPoint } from "../overview.js";
import { mainGit, type TaskServices } from "../services.js";
import { treeOf, workingTree } from "../verification/evidence.js";

export interface GitFacts {
  /** Undefined if the task has no worktree here. */
  status: GitStatus | undefined;
  /** The commit of the task's branch, and the tree of its files as they are now. Undefined if git has neither. */
  commit: string | undefined;
  tree: string | undefined;
  /** The files that it has changed and not merged, committed or not. A renamed file has both its paths. */
  changes: { path: string; from?: string | undefined }[];
  uncommittedFiles: number;
  hasLanded: boolean;
}

/** The commit of each ref that these tasks' facts depend on. Several tasks share one reading. */
export async function readRefs(services: TaskServices, tasks: Task[]): Promise<Map<string, string>> {
  const names = [...new Set(tasks.flatMap(({ branch, target }) => [branch, target]))];
  const patterns = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/*/${name}`]);
  const listed =
    names.length > 0
      ? await mainGit(services).output(["for-each-ref", "--format=%(refname) %(objectname)", ...patterns])
      : "";
  return new Map(
    listed.split("\n").flatMap((line) => (line ? [[line.split(" ")[0] ?? "", line.split(" ")[1] ?? ""]] : [])),
  );
}

/** A task's cache. `remember` computes a value again only if its key has changed. */
function openCache(file: string, isFresh: boolean) {
  const read = isFresh ? undefined : tryParseJson(readSmallText("", file, []) ?? "");
  const entries = isObject(read) ? read : {};
  let isChanged = false;
  return {
    async remember<T>(name: string, basis: unknown[], compute: () => Promise<T>): Promise<T> {
      const key = sha256(JSON.stringify(basis));
      const known = entries[name];
      // Only this function writes an entry, so the value has the type that `compute` gave it.
      if (Array.isArray(known) && known[0] === key) return known[1] as T;
      const value = await compute();
      entries[name] = [key, value];
      isChanged = true;
      return value;
    },
    save() {
      if (!isChanged) return;
      try {
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        writeFileSync(file, JSON.stringify(entries));
      } catch {
        // Tasks can be listed on a full or read-only disk too.
      }
    },
  };
}

/** Changes whenever an uncommitted file does. A folder, such as a submodule, can change without showing it. */
const fingerprintOf = (root: string, path: string) =>
  entryAt(join(root, path))?.isDirectory() ? randomHex() : fileFingerprint(join(root, path));

async function gather(
  services: TaskServices,
  task: Task,
  refs: Map<string, string>,
  status: GitStatus | undefined,
  isFresh: boolean,
): Promise<GitFacts> {
  const git = mainGit(services);
  const commit = refs.get(await refOf(git, task));
  const head = status?.head ?? commit;
  if (!head) return { status, commit, tree: undefined, changes: [], uncommittedFiles: 0, hasLanded: false };
  const { remember, save } = openCache(statusCacheOf(services, task), isFresh);
  const uncommitted = (status?.files ?? []).map(({ path, from }) => [path, from, fingerprintOf(task.path, path)]);
  const tree = await remember("tree", [head, uncommitted], () =>
    uncommitted.length > 0 ? workingTree(gitIn(task.path, services.signal)) : treeOf(git, head),
  );
  const targets = [...refs].filter(([ref]) => ref.endsWith(`/${task.target}`));
  const history = [commit, targets, task];
  const isUntouched = commit === task.baseCommit && task.ownsBranch === 1 && targets.some(([, tip]) => tip === commit);
  const fork = isUntouched ? task.baseCommit : await remember("fork", history, () => forkPoint(services, task));
  const changesBetween = async (from: string) =>
    (await listChanges(git, from, tree)).map(({ path, from }) => ({ path, from }));
  // Unless the remote has squashed them, commits that the target lacks have not landed.
  const mayHaveLanded =
    !task.elsewhere &&
    (task.mergedAt || (commit !== task.baseCommit && (fork === commit || task.landedCommit || targets.length > 1)));
  const [changes, uncommittedFiles, landed] = await Promise.all([
    fork === head && uncommitted.length === 0 ? [] : remember("changes", [fork, tree], () => changesBetween(fork)),
    uncommitted.length > 1
      ? remember("uncommitted", [head, tree], async () => (await changesBetween(head)).length)
      : uncommitted.length,
    mayHaveLanded ? remember("landed", history, () => hasLanded(services, task)) : false,
  ]);
  save();
  return { status, commit, tree, changes, uncommittedFiles, hasLanded: landed };
}

/** Another agent may be finishing the task right now, so a worktree or a branch that has gone is no error. */
export async function gitFactsOf(services: TaskServices, task: Task, refs: Map<string, string>): Promise<GitFacts> {
  const status = hasWorktree(task)
    ? await readStatus(gitIn(task.path, services.signal)).catch(() => undefined)
    : undefined;
  return (
    gather(services, task, refs, status, false)
      // Git may have collected a tree that the cache names.
      .catch(() => gather(services, task, refs, status, true))
      .catch(() => {
        services.signal.throwIfAborted();
        const changes = (status?.files ?? []).map(({ path, from }) => ({ path, from }));
        return {
          status,
          commit: undefined,
          tree: undefined,
          changes,
          uncommittedFiles: changes.length,
          hasLanded: false,
        };
      })
  );
}
