import { existsSync } from "node:fs";
import { basename } from "node:path";
import { ToolError } from "../../base/errors.js";
import { realLocation } from "../../base/files/paths.js";
import { describeProblem } from "../../base/formats/small-text.js";
import { checkBranchName, registeredWorktrees } from "../../base/git/branches.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import { operationInProgress } from "../../base/git/status.js";
import { newId } from "../../base/hash.js";
import { didYouMean } from "../../base/nearest.js";
import { readSettings } from "../../base/settings/settings.js";
import { clip } from "../../base/text.js";
import { HOW_TO_TRUST } from "../../policy/trust.js";
import type { Task } from "../../store/work.js";
import {
  type Branches,
  bareStreamName,
  existingStream,
  fetchBranch,
  missingFromLocal,
  missingFromRemote,
  readBranches,
  STREAM_PREFIX,
  tipOf,
  withoutRemote,
} from "../branches.js";
import { writeTaskCards } from "../cards/write.js";
import { fetchDefaultBranch } from "../default-branch.js";
import { notPushedError, refOf } from "../lookup.js";
import { preferFork, pushRemote } from "../pushed.js";
import { mainGit, type TaskServices } from "../services.js";
import { deepenUntilRelated } from "../shallow.js";
import { folderNameOf } from "../slug.js";
import { withCheckpointOf } from "../worktree/history.js";
import { runPostCheckoutHook } from "../worktree/hooks.js";
import { watchMainCheckout } from "../worktree/main-checkout.js";
import { failureText, summarize } from "../worktree/run-commands.js";
import { markSetUp, prepareWorktree } from "../worktree/setup.js";
import { portsOf } from "../worktree/workplace.js";
import { addWorktree, worktreePath } from "../worktree/worktrees.js";
import { reserveTask } from "./naming.js";
import { recover, removeTask } from "./recovery.js";

interface StartPoint {
  stream?: string | undefined;
  base?: string | undefined;
}

export interface Start extends StartPoint {
  title: string;
  branch?: string | undefined;
}

export interface Adoption extends StartPoint {
  /** The absolute path of the worktree. */
  path: string;
  title?: string | undefined;
  setup: boolean;
}

/**
 * Finds the commit that a task starts from, and its target branch. Unless a stream is named, a `base` that is a task
 * passes on its own target, and a `base` that is a branch becomes the target.
 */
async function findStartPoint(services: TaskServices, branches: Branches, { stream: named, base }: StartPoint) {
  const git = mainGit(services);
  const { local, fetched } = branches;
  const parent = base
    ? (await services.store.tasks.live()).find(
        ({ id, branch, slug }) =>
          id === base || branch === base || (slug === base && !local.has(base) && !fetched.has(base)),
      )
    : undefined;
  const name = base && withoutRemote(branches, base);
  const mayBeBranch = name && !parent && !/^tsk_|^HEAD|[~^@]|^[\da-f]{7,}$/.test(name);
  const warnings = mayBeBranch ? await fetchBranch(services, branches, name) : [];
  // A parent's branch or a stream that another machine made is unknown here until it is fetched.
  if (parent?.elsewhere) warnings.push(...(await fetchBranch(services, branches, parent.branch)));
  const wanted = named && services.store.isShared && STREAM_PREFIX + bareStreamName(named);
  if (wanted && !local.has(wanted) && !fetched.has(wanted)) {
    await checkBranchName(git, wanted);
    await fetchBranch(services, branches, wanted);
  }
  const baseBranch = mayBeBranch && (local.has(name) || fetched.has(name)) ? name : undefined;
  const chosen = named ? STREAM_PREFIX + existingStream(branches, named) : (parent?.target ?? baseBranch);
  if (!chosen) {
    const fetch = await fetchDefaultBranch(services, branches);
    warnings.push(...fetch.failures, ...fetch.warnings);
  } else if (!base) warnings.push(...(await fetchBranch(services, branches, chosen)));
  const { defaultBranch } = branches;
  const target = chosen ?? defaultBranch;
  const commit =
    !base || base === baseBranch
      ? await tipOf(services, branches, base ?? target)
      : await resolveCommit(git, parent ? await refOf(git, parent) : base);
  if (!commit && parent?.elsewhere) throw notPushedError(parent);
  if (!commit)
    throw new ToolError("NOT_FOUND", `base "${base}" is no commit, branch or open task.`, {
      next: "Check the name with task.list or git; or leave it out, to start from the stream or the default branch.",
    });
  const targetTip = local.get(target) ?? fetched.get(target);
  if (base && targetTip) await deepenUntilRelated(services, branches, [commit, targetTip], [target]);
  const stream = target.startsWith(STREAM_PREFIX) ? target.slice(STREAM_PREFIX.length) : null;
  // A caller who names the default branch as `base` wants its unpushed commits too.
  const own = base === defaultBranch ? local.get(base) : undefined;
  return { stream, target, parent: parent?.id ?? null, commit: own ?? commit, warnings };
}

/** A task needs a branch of its own: not its target, the default branch or a stream. */
function refuseSharedBranch(
  branch: string | undefined,
  target: string,
  { defaultBranch }: Branches,
  next: string,
): void {
  if (branch === target || branch === defaultBranch || branch?.startsWith(STREAM_PREFIX))
    throw new ToolError("VALIDATION_ERROR", `A task cannot work on ${branch} itself.`, { next });
}

/**
 * Warns of settings that are invalid or need trust. The user would otherwise see only a wrong port or a missing
 * package.
 */
async function settingsWarnings({ repository, settings }: TaskServices): Promise<string[]> {
  const { settings: written, problems } = await readSettings(repository.main, true);
  const skipped = (["setup", "copy", "env"] as const).filter(
    (key) => JSON.stringify(written.tasks[key]) !== JSON.stringify(settings.tasks[key]),
  );
  const untrusted = `This repository is not trusted, so [tasks] ${skipped.join(", ")} did not apply. ${HOW_TO_TRUST} Resuming the task then sets it up.`;
  return [...problems.map(describeProblem), ...(skipped.length > 0 ? [untrusted] : [])];
}

/** Gives a task its ports and prepares its worktree. A failed setup is returned, not thrown, so the task stays. */
export async function prepareTask(services: TaskServices, task: Task, { setup = true } = {}) {
  const ports = await portsOf(services, task);
  const prepare = () => prepareWorktree(services, task, { setup });
  // Only a worktree that has been in use holds anything that setup could destroy.
  const mayDestroy = setup && services.settings.tasks.setup.length > 0 && (task.adopted || task.status === "open");
  const { warnings, failed } = await (mayDestroy ? withCheckpointOf(services, task, prepare) : prepare());
  warnings.push(...(await settingsWarnings(services)));
  if (!setup) await markSetUp(services, task);
  if (!failed) {
    if (!task.adopted) warnings.push(...(await runPostCheckoutHook(services, task, task.baseCommit)));
    return { ports, warnings };
  }
  const failure = new ToolError("COMMAND_FAILED", `Setting up ${task.id} failed: ${summarize([failed])}.`, {
    next: "The task is there: mend the cause and run that with its taskSession, or drop it with task.finish.",
    data: { taskSession: task.id, branch: task.branch, path: task.path, ports, text: failureText([failed]) },
  });
  return { ports, warnings, failure };
}

/** Opens a reserved task, or removes it again if that throws. `prepare` puts the worktree on the task's branch. */
async function openTask(
  services: TaskServices,
  task: Task,
  prepare: () => Promise<unknown>,
  earlier: string[],
  setup = true,
) {
  const watching = watchMainCheckout(services, task);
  try {
    await prepare();
    const { ports, warnings, failure } = await prepareTask(services, task, { setup });
    await watching;
    await services.store.tasks.update(task.id, { status: "open", owner: null });
    await writeTaskCards(services);
    return { task, ports, warnings: [...earlier, ...warnings], failure };
  } catch (error) {
    await watching;
    await removeTask(services, task);
    throw error;
  }
}

export type Opened = Awaited<ReturnType<typeof openTask>>;

export async function startTask(services: TaskServices, { title, branch: named, ...wanted }: Start): Promise<Opened> {
  const git = mainGit(services);
  const [branches] = await Promise.all([
    readBranches(services),
    recover(services),
    named && checkBranchName(git, named),
  ]);
  const branch = named && withoutRemote(branches, named);
  const { commit, warnings, ...start } = await findStartPoint(services, branches, wanted);
  refuseSharedBranch(branch, start.target, branches, "Leave branch out, and task.merge when it is done.");
  if (branch) warnings.push(...(await fetchBranch(services, branches, branch)));
  const { branches: source, failures } = branch
    ? await preferFork(services, branches, branch)
    : { branches, failures: [] };
  warnings.push(...failures);
  const existing = branch && (branches.local.get(branch) ?? source.fetched.get(branch));
  if (existing) await deepenUntilRelated(services, branches, [existing, commit], [start.target, branch]);
  const meant = branch && !existing && didYouMean(branch, [...branches.local.keys(), ...branches.fetched.keys()]);
  if (meant) warnings.push(`There was no branch ${branch}, so it is new.${meant}`);
  if (existing || !wanted.base)
    warnings.push(...(await missingFromRemote(services, source, existing ? branch : start.target, existing || commit)));
  if (!existing && !wanted.base) warnings.push(...(await missingFromLocal(services, branches, start.target, commit)));

  const id = newId("tsk");
  const path = worktreePath(services, folderNameOf({ id, title }));
  const draft = { ...start, id, title, path, baseCommit: existing || commit, syncedCommit: existing ? null : commit };
  // A new branch's name must also be free where it will be pushed.
  const { fetched } = await readBranches(services, await pushRemote(services, start.target));
  const taken = { ...branches, fetched: new Map([...branches.fetched, ...fetched]) };
  const task = await reserveTask(services, { ...draft, adopted: 0 }, branch, taken);
  const prepare = async () => {
    // `--no-track`, because tracking writes git's shared config, and parallel starts would contend for its lock.
    if (task.ownsBranch) return addWorktree(services, path, ["--no-track", "-b", task.branch], task.baseCommit);
    const holder = (await registeredWorktrees(git)).find((worktree) => worktree.branch === task.branch);
    if (!holder) return addWorktree(services, path, [], task.branch);
    throw new ToolError("CONFLICT", `${task.branch} is checked out in ${holder.path}.`, {
      next:
        realLocation(holder.path) === services.repository.main
          ? "Ask the user to switch their checkout to another branch; or pass it as base, to build on it."
          : `Make a task of that worktree: task.adopt ${JSON.stringify({ path: holder.path })}.`,
    });
  };
  return openTask(services, task, prepare, warnings);
}

/** Turns a worktree that a host or a person has made into a task. */
export async function adoptTask(
  services: TaskServices,
  { path: given, title, setup, ...wanted }: Adoption,
): Promise<Opened> {
  const git = mainGit(services);
  const [branches, [, ...linked]] = await Promise.all([
    readBranches(services),
    registeredWorktrees(git),
    recover(services),
  ]);
  const path = realLocation(given);
  const worktree = linked.find((candidate) => realLocation(candidate.path) === path && existsSync(path));
  if (!worktree || /\/aside-[\da-f]{12}$/.test(path))
    throw new ToolError("NOT_FOUND", `${clip(given, 300)} is no linked worktree of this repository.`, {
      next: `${linked.length > 0 ? `Those are: ${clip(linked.map((each) => each.path).join(", "), 1000)}. ` : ""}task.start makes a new one.`,
    });
  const own = gitIn(path, services.signal);
  const { inProgress } = await operationInProgress(own);
  if (inProgress && !worktree.branch)
    throw new ToolError("CONFLICT", `A ${inProgress} is unfinished there.`, {
      next: "Ask the user to finish or abort it.",
    });
  const { commit, warnings, ...start } = await findStartPoint(services, branches, wanted);
  refuseSharedBranch(
    worktree.branch,
    start.target,
    branches,
    "Ask the user to switch that worktree to a branch of its own.",
  );
  const head = (await own.output(["rev-parse", "HEAD"])).trim();
  await deepenUntilRelated(services, branches, [head, commit], [start.target, worktree.branch ?? start.target]);
  const baseCommit = (await own.output(["merge-base", "HEAD", commit])).trim();
  const draft = { ...start, id: newId("tsk"), title: title ?? worktree.branch ?? basename(path), path, baseCommit };
  const task = await reserveTask(
    services,
    { ...draft, syncedCommit: baseCommit, adopted: 1 },
    worktree.branch,
    branches,
  );
  const prepare = async () =>
    worktree.branch ?? own.output(["switch", "--quiet", "--no-track", "--create", task.branch]);
  return openTask(services, task, prepare, warnings, setup);
}
