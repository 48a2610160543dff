import { ToolError } from "../../base/errors.js";
import { type Git, gitIn } from "../../base/git/git.js";
import { stageEverything, withTempIndex } from "../../base/git/staging.js";
import { newId, sha256 } from "../../base/hash.js";
import type { Check } from "../../base/settings/checks.js";
import type { Stamp, Task } from "../../store/work.js";
import { heldBackUntracked } from "../held-back.js";
import { refOf } from "../lookup.js";
import { mainGit, type TaskServices } from "../services.js";
import { verifyChecks } from "./detect.js";

/** The hash that identifies a list of checks in a stamp. */
export const hashOf = (checks: (Check | string)[]): string =>
  sha256(JSON.stringify(checks.map((check) => (typeof check === "string" || check.paths ? check : check.command))));

/** The id of the git tree that committing every change would give. The real index is not touched. */
export function workingTree(git: Git): Promise<string> {
  return withTempIndex(git, async (env) => {
    await stageEverything(git, await heldBackUntracked(git), { env });
    return (await git.output(["write-tree"], { env })).trim();
  });
}

export const treeOf = async (git: Git, commit: string): Promise<string> =>
  (await git.output(["rev-parse", `${commit}^{tree}`])).trim();

export async function addStamp({ store }: TaskServices, fields: Omit<Stamp, "id" | "createdAt">): Promise<Stamp> {
  const stamp = { ...fields, id: newId("stamp"), createdAt: Date.now() };
  await store.stamps.add(stamp);
  return stamp;
}

/** Saves the log as an artifact, and stores a stamp for the tree that points to it. */
export async function saveEvidence(
  services: TaskServices,
  stamp: Omit<Stamp, "id" | "artifactId" | "createdAt">,
  log: string,
): Promise<Stamp> {
  const { id } = await services.store.artifacts.save(
    { name: stamp.kind, kind: "saved", task: stamp.task },
    Buffer.from(`${stamp.summary}\nTree: ${stamp.tree}\n\n${log}`),
  );
  return addStamp(services, { ...stamp, artifactId: id });
}

async function hasPassed({ store }: TaskServices, tree: string, checks: Check[]): Promise<boolean> {
  return (await store.stamps.latest({ tree, checks: hashOf(checks) }))?.passed === 1;
}

/** Whether the tree has passed in a run that could see nothing else. Only that counts for a merge. */
export async function hasPassedCleanly(services: TaskServices, tree: string, checks: Check[]): Promise<boolean> {
  const clean = await services.store.stamps.latest({ tree, checks: hashOf(checks), isClean: 1 });
  return clean?.passed === 1 && hasPassed(services, tree, checks);
}

/** Throws unless the commit's tree has passed the checks. With `quickWillDo`, the quick checks are enough. */
export async function requireEvidence(
  services: TaskServices,
  task: Task,
  commit: string,
  { quickWillDo = false } = {},
): Promise<void> {
  const { settings, repository, store } = services;
  const full = verifyChecks(settings, repository.main, task.path);
  const quick = verifyChecks(settings, repository.main, task.path, true);
  if ((quickWillDo ? quick : full).length === 0) return;
  const tree = await treeOf(gitIn(task.path, services.signal), commit);
  const stamps = await Promise.all((["verify", "merge"] as const).map((kind) => store.stamps.latest({ kind, tree })));
  const [latest] = stamps.filter((stamp) => stamp !== undefined).sort((a, b) => b.createdAt - a.createdAt);
  if (latest?.passed && (await hasPassed(services, tree, full))) return;
  const quickOnly = latest?.passed && (await hasPassed(services, tree, quick));
  if (quickOnly && quickWillDo) return;

  const refuse = (message: string, next = "Run verify until it passes") =>
    new ToolError("EVIDENCE_REQUIRED", message, {
      next: `${next}, and repeat this. Or add force: true, which asks the user.`,
    });
  if (quickOnly) throw refuse("Only the quick checks have passed, and a merge needs all.", "Run verify without quick");
  if (latest && !latest.passed) throw refuse(`The verification of this commit failed: ${latest.summary}.`);
  throw refuse(
    (await store.stamps.latest({ kind: "verify", task: task.id }))
      ? "The last verification is stale: the files, or the checks, have changed since."
      : "This task has not been verified.",
  );
}

/** The task's last verification or review. */
export async function lastStamp(services: TaskServices, task: Task, kind: "verify" | "review") {
  const stamp = await services.store.stamps.latest({ kind, task: task.id });
  if (!stamp) return null;
  const files = task.elsewhere
    ? treeOf(mainGit(services), await refOf(mainGit(services), task))
    : workingTree(gitIn(task.path, services.signal));
  return presentStamp(services, stamp, await files.catch(() => undefined));
}

/** A stamp as tools show it. `current` says whether it is for `tree`, which is that of the task's files now. */
export async function presentStamp(services: TaskServices, stamp: Stamp, tree: string | undefined) {
  const { settings, repository } = services;
  const current = stamp.tree === tree;
  const quickOnly =
    stamp.checks === hashOf(settings.verify.quick) &&
    !(await hasPassed(services, stamp.tree, verifyChecks(settings, repository.main, repository.main)));
  return {
    passed: stamp.passed === 1,
    current,
    ...(quickOnly && { quick: true }),
    summary: stamp.summary,
    artifactId: stamp.artifactId,
    at: new Date(stamp.createdAt).toISOString(),
  };
}
