import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { gitIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import { tail } from "../../base/text.js";
import type { TaskServices, Workplace } from "../services.js";
import { copyIgnored, hasIncludeFile } from "./copying.js";
import { recordingExtras } from "./extras.js";
import { installHooks } from "./hooks.js";
import { type CheckResult, runChecks, summarize } from "./run-commands.js";
import { folderOf, processesOf, releaseWorkplace } from "./workplace.js";
import { addWorktree, removeWorktree, worktreePath } from "./worktrees.js";

const TEARDOWN_TIMEOUT_MS = 300_000;
/**
 * This file holds a hash of the lock files from when setup last passed. It is empty during and after a failed setup.
 */
const SET_UP_FOR = "set-up-for";
const SETUP_BEGUN = "setup-begun";
const LOCK_FILES = [
  "*.lock",
  "*.lockb",
  "*.lockfile",
  "*-lock.json",
  "*-lock.yaml",
  "*.lock.json",
  "npm-shrinkwrap.json",
  "pylock*.toml",
  "requirements*.txt",
  "requirements/*.txt",
  "go.sum",
  "Package.resolved",
];

/** Checks the submodules out at the commits that the index names. Returns warnings. */
export async function updateSubmodules(
  { signal, locks }: TaskServices,
  path: string,
  flags: string[] = [],
): Promise<string[]> {
  if (!existsSync(join(path, ".gitmodules"))) return [];
  const git = gitIn(path, signal);
  // `git submodule init` writes the config that all worktrees share, so it needs the lock.
  await locks.hold("worktrees", () => git.attempt(["submodule", "init"]), signal);
  const { exitCode, stderr } = await git.attempt(["submodule", "update", "--init", "--recursive", "--quiet", ...flags]);
  return exitCode === 0 ? [] : [`Its submodules could not all be checked out: ${stderr.text.trim().split("\n")[0]}`];
}

export const lockFiles = ({ signal }: TaskServices, { path }: Workplace) =>
  gitIn(path, signal).output(["ls-files", "--stage", "--", ...LOCK_FILES.map((name) => `:(glob)**/${name}`)]);

/** Records that the worktree is set up for its current lock files, such as package-lock.json. */
export async function markSetUp(services: TaskServices, workplace: Workplace): Promise<void> {
  if (services.settings.tasks.setup.length === 0) return;
  writeAtomically(join(folderOf(services, workplace), SET_UP_FOR), sha256(await lockFiles(services, workplace)));
}

/** Whether setup has ever started in the workplace, in which case teardown may have something to undo. */
export const setupHasStarted = (services: TaskServices, workplace: Workplace): boolean =>
  existsSync(join(folderOf(services, workplace), SETUP_BEGUN));

export const setupHasPassed = (services: TaskServices, workplace: Workplace): boolean =>
  services.settings.tasks.setup.length === 0 || Boolean(readSmallText(folderOf(services, workplace), SET_UP_FOR, []));

/** Whether setup must run again: a lock file has changed since it last passed, or it has never passed. */
export async function needsSetup(services: TaskServices, workplace: Workplace): Promise<boolean> {
  if (services.settings.tasks.setup.length === 0) return false;
  return readSmallText(folderOf(services, workplace), SET_UP_FOR, []) !== sha256(await lockFiles(services, workplace));
}

/** Runs `[tasks] setup`, and returns the command that failed. */
async function setUp(services: TaskServices, workplace: Workplace): Promise<CheckResult | undefined> {
  for (const file of [SETUP_BEGUN, SET_UP_FOR]) writeAtomically(join(folderOf(services, workplace), file), "");
  const results = await runChecks(services, workplace, services.settings.tasks.setup, { stopAtFailure: true });
  const failed = results.find(({ exitCode }) => exitCode !== 0);
  if (!failed) await markSetUp(services, workplace);
  return failed;
}

const isTemporaryWorktree = ({ id }: Workplace) => id?.startsWith("aside-");

/** Prepares a new worktree: checks out submodules, copies ignored files and hooks, and runs `[tasks] setup`. */
export async function prepareWorktree(
  services: TaskServices,
  workplace: Workplace,
  { setup = true } = {},
): Promise<{ warnings: string[]; failed: CheckResult | undefined }> {
  const warnings = await updateSubmodules(services, workplace.path);
  const prepare = async () => {
    await Promise.all([copyIgnored(services, workplace.path), installHooks(services, workplace.path)]);
    return setup ? setUp(services, workplace) : undefined;
  };
  // A temporary worktree holds nothing else, and a project without setup or copied files has nothing to record.
  const { setup: commands, copy } = services.settings.tasks;
  const makesExtras =
    commands.length + copy.length > 0 || hasIncludeFile(services) || (await services.hooksPath()) !== "";
  const records = makesExtras && !isTemporaryWorktree(workplace);
  return { warnings, failed: await (records ? recordingExtras(services, workplace, prepare) : prepare()) };
}

/** Stops the workplace's processes and runs every `[tasks] teardown` command, even if cancelled. Returns warnings. */
export async function tearDown(services: TaskServices, workplace: Workplace): Promise<string[]> {
  await Promise.all([processesOf(services, workplace).stopAll(), services.stopServersIn(workplace.path)]);
  const { teardown } = services.settings.tasks;
  if (teardown.length === 0 || !existsSync(workplace.path)) return [];
  return runChecks({ ...services, signal: AbortSignal.timeout(TEARDOWN_TIMEOUT_MS) }, workplace, teardown).then(
    (results) =>
      results
        .filter(({ exitCode }) => exitCode !== 0)
        .map((failed) => `In its teardown, ${summarize([failed])}: ${tail(failed.output.trim(), 500)}`),
    (error: unknown) => [`Its teardown did not finish: ${messageOf(error)}`],
  );
}

export function tempWorkplace(services: TaskServices, name: string): Workplace {
  const id = `aside-${sha256(`${services.stateFolder} ${name}`).slice(0, 12)}`;
  return { id, slug: id, branch: id, path: worktreePath(services, id) };
}

export async function clearTempWorktree(services: TaskServices, workplace: Workplace): Promise<void> {
  if (setupHasStarted(services, workplace)) await tearDown(services, workplace);
  await releaseWorkplace(services, workplace);
  await removeWorktree(services, workplace.path);
}

/**
 * Runs `action` in a temporary worktree with its own ports and variables, so that it cannot touch a task's server or
 * database. `action` must call `prepareWorktree` before it runs commands. The caller must hold the lock `name`, because
 * an existing worktree of that name is taken for a crash's leftover and removed.
 */
export async function withTempWorktree<T>(
  services: TaskServices,
  name: string,
  commit: string,
  action: (workplace: Workplace) => Promise<T>,
): Promise<T> {
  const workplace = tempWorkplace(services, name);
  const clear = () => clearTempWorktree(services, workplace);
  await clear();
  try {
    await addWorktree(services, workplace.path, ["--detach"], commit);
    return await action(workplace);
  } finally {
    await clear();
  }
}
