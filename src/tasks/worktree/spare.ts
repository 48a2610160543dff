// The worktrees in which merged results are verified. One that has been set up is kept, so that the next merge need not set it up again.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { entryAt } from "../../base/files/paths.js";
import { gitIn } from "../../base/git/git.js";
import type { TaskServices, Workplace } from "../services.js";
import type { CheckResult } from "./run-commands.js";
import { clearTempWorktree, prepareWorktree, tempWorkplace, updateSubmodules } from "./setup.js";
import { readSetupRecord, recordingSetup, removeExtras, restoreSetup, type SetupRecord } from "./setup-record.js";
import { folderOf, processesOf } from "./workplace.js";
import { addWorktree } from "./worktrees.js";

export const MAX_SPARE_WORKTREES = 4;
const POOL = "spare worktree";

export interface SpareWorktree {
  workplace: Workplace;
  /** Makes it as a new worktree of its present commit would be after setup. Returns the command that failed. */
  prepare(): Promise<CheckResult | undefined>;
}

/** Returns false if git cannot, such as in a worktree that someone has deleted. */
async function moveTo({ signal }: TaskServices, { path }: Workplace, commit: string): Promise<boolean> {
  if (!entryAt(join(path, ".git"))) return false;
  const git = gitIn(path, signal);
  const { exitCode } = await git.attempt([
    "checkout",
    "--quiet",
    "--force",
    "--detach",
    "--no-recurse-submodules",
    commit,
  ]);
  return exitCode === 0 && (await git.attempt(["clean", "-fdq"])).exitCode === 0;
}

/** Runs `action` in a worktree at `commit` that nobody else uses, with ports and variables of its own. */
export function withSpareWorktree<T>(
  services: TaskServices,
  commit: string,
  action: (worktree: SpareWorktree) => Promise<T>,
): Promise<T> {
  const { setup, teardown } = services.settings.tasks;
  // What a teardown undoes is outside the worktree, such as a database. That cannot be put back as setup left it.
  const mayKeep = setup.length > 0 && teardown.length === 0;
  async function use(slot: number): Promise<T> {
    const workplace = tempWorkplace(services, `${POOL} ${slot}`);
    const file = join(folderOf(services, workplace), "setup.json");
    let record: SetupRecord | undefined = mayKeep ? readSetupRecord(file) : undefined;
    // It is written again only after an orderly end, so nobody trusts what a killed process has left.
    rmSync(file, { force: true });
    async function prepare(): Promise<CheckResult | undefined> {
      if (!mayKeep) return (await prepareWorktree(services, workplace)).failed;
      const kept = record;
      record = undefined;
      if (kept) await updateSubmodules(services, workplace.path, ["--force"]);
      if (kept && (await restoreSetup(services, workplace, kept))) {
        record = kept;
        return undefined;
      }
      if (kept) await removeExtras(services, workplace);
      const made = await recordingSetup(
        services,
        workplace,
        async () => (await prepareWorktree(services, workplace)).failed,
      );
      record = made.record;
      return made.failed;
    }
    try {
      if (!record || !(await moveTo(services, workplace, commit))) {
        record = undefined;
        await clearTempWorktree(services, workplace);
        await addWorktree(services, workplace.path, ["--detach"], commit);
      }
      return await action({ workplace, prepare });
    } finally {
      if (record) {
        await processesOf(services, workplace).stopAll();
        writeAtomically(file, JSON.stringify(record));
      } else await clearTempWorktree(services, workplace);
    }
  }
  return services.locks.holdOneOf(POOL, MAX_SPARE_WORKTREES, use, services.signal, () => {});
}

/** Removes the kept worktrees that are not in use. */
export async function removeSpareWorktrees(services: TaskServices): Promise<void> {
  for (let slot = 0; slot < MAX_SPARE_WORKTREES; slot++) {
    const workplace = tempWorkplace(services, `${POOL} ${slot}`);
    if (!entryAt(workplace.path)) continue;
    const busy = new AbortController();
    await services.locks
      .hold(
        `${POOL} ${slot}`,
        () => clearTempWorktree(services, workplace),
        busy.signal,
        () => busy.abort(),
      )
      .catch((error: unknown) => busy.signal.aborted || Promise.reject(error));
  }
}
