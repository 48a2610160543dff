import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import { gitIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import { tail } from "../../base/text.js";
import type { Workshop } from "../services.js";
import { type CheckResult, runChecks, summarize } from "../verification/checks.js";
import { copyIgnored } from "./copying.js";
import { installHooks } from "./hooks.js";
import { folderOf, processesOf, vacate, type Workplace } from "./workplace.js";
import { addWorktree, removeWorktree, worktreePath } from "./worktrees.js";

const TEARDOWN_PATIENCE_MS = 300_000;
/** Holds a hash of the lock files as they were when setup last passed. It is empty while setup runs, and after it fails. */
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
export async function updateSubmodules({ signal, locks }: Workshop, path: string): Promise<string[]> {
  if (!existsSync(join(path, ".gitmodules"))) return [];
  const git = gitIn(path, signal);
  // Registering them writes the configuration that all worktrees share.
  await locks.hold("worktrees", () => git.attempt(["submodule", "init"]), signal);
  const { exitCode, stderr } = await git.attempt(["submodule", "update", "--init", "--recursive", "--quiet"]);
  return exitCode === 0 ? [] : [`Its submodules could not all be checked out: ${stderr.text.trim().split("\n")[0]}`];
}

const lockFiles = ({ signal }: Workshop, { path }: Workplace) =>
  gitIn(path, signal).output(["ls-files", "--stage", "--", ...LOCK_FILES.map((name) => `:(glob)**/${name}`)]);

/** Notes the lock files as they are, as those that the worktree is set up for. */
export async function markSetUp(workshop: Workshop, place: Workplace): Promise<void> {
  if (workshop.settings.tasks.setup.length === 0) return;
  writeAtomically(join(folderOf(workshop, place), SET_UP_FOR), sha256(await lockFiles(workshop, place)));
}

/** Whether setup has begun there, so that teardown may have something to undo. */
export const wasFurnished = (workshop: Workshop, place: Workplace): boolean =>
  existsSync(join(folderOf(workshop, place), SETUP_BEGUN));

export const wasSetUp = (workshop: Workshop, place: Workplace): boolean =>
  workshop.settings.tasks.setup.length === 0 || Boolean(readTypedFile(folderOf(workshop, place), SET_UP_FOR, []));

/** Whether a lock file has changed since setup last passed, or it never has. */
export async function needsSetup(workshop: Workshop, place: Workplace): Promise<boolean> {
  if (workshop.settings.tasks.setup.length === 0) return false;
  return readTypedFile(folderOf(workshop, place), SET_UP_FOR, []) !== sha256(await lockFiles(workshop, place));
}

/** Runs `[tasks] setup`, and returns the command that failed. */
async function setUp(workshop: Workshop, place: Workplace): Promise<CheckResult | undefined> {
  for (const file of [SETUP_BEGUN, SET_UP_FOR]) writeAtomically(join(folderOf(workshop, place), file), "");
  const results = await runChecks(workshop, place, workshop.settings.tasks.setup, { stopAtFailure: true });
  const failed = results.find(({ exitCode }) => exitCode !== 0);
  if (!failed) await markSetUp(workshop, place);
  return failed;
}

/** Makes a new worktree fit to work in: submodules, ignored files, hooks and `[tasks] setup`. */
export async function furnish(
  workshop: Workshop,
  place: Workplace,
  { setup = true } = {},
): Promise<{ warnings: string[]; failed: CheckResult | undefined }> {
  const warnings = await updateSubmodules(workshop, place.path);
  await Promise.all([copyIgnored(workshop, place.path), installHooks(workshop, place.path)]);
  return { warnings, failed: setup ? await setUp(workshop, place) : undefined };
}

/** Ends its processes, and runs all of `[tasks] teardown`, also after a cancellation. Returns warnings. */
export async function tearDown(workshop: Workshop, place: Workplace): Promise<string[]> {
  await Promise.all([processesOf(workshop, place).stopAll(), workshop.stopServersIn(place.path)]);
  const { teardown } = workshop.settings.tasks;
  if (teardown.length === 0 || !existsSync(place.path)) return [];
  return runChecks({ ...workshop, signal: AbortSignal.timeout(TEARDOWN_PATIENCE_MS) }, place, teardown).then(
    (results) =>
      results
        .filter(({ exitCode }) => exitCode !== 0)
        .map((failed) => `In its teardown, ${summarize([failed])}: ${tail(failed.output.trim(), 500)}`),
    (error: unknown) => [`Its teardown did not finish: ${messageOf(error)}`],
  );
}

/**
 * Runs `action` in a throwaway worktree, whose ports and variables are its own, so that it meets no task's server or
 * database. `action` furnishes it if it runs commands. The caller holds a lock for `name`, so whatever is there was
 * left by a crash.
 */
export async function aside<T>(
  workshop: Workshop,
  name: string,
  commit: string,
  action: (place: Workplace) => Promise<T>,
): Promise<T> {
  const id = `aside-${sha256(`${workshop.stateFolder} ${name}`).slice(0, 12)}`;
  const place = { id, slug: id, branch: id, path: worktreePath(workshop, id) };
  const clear = async () => {
    if (wasFurnished(workshop, place)) await tearDown(workshop, place);
    await vacate(workshop, place);
    await removeWorktree(workshop, place.path);
  };
  await clear();
  try {
    await addWorktree(workshop, place.path, ["--detach"], commit);
    return await action(place);
  } finally {
    await clear();
  }
}
