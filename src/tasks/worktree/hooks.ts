import { cpSync, existsSync, rmSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../../base/files/paths.js";
import type { GitGuard } from "../../base/git/git.js";
import { type Git, gitIn, untrackedFiles } from "../../base/git/git.js";
import { tail } from "../../base/text.js";
import type { TaskServices, Workplace } from "../services.js";
import { environmentOf } from "./workplace.js";

/**
 * Returns `core.hooksPath` if that folder is missing from the worktree. This happens if git does not track the folder,
 * as with husky, and git then silently skips the hooks.
 */
async function missingHooks({ repository, hooksPath }: TaskServices, root: string): Promise<string | undefined> {
  const hooks = root === repository.main ? "" : await hooksPath();
  return hooks && !isAbsolute(hooks) && !existsSync(join(root, hooks)) ? hooks : undefined;
}

/** Copies a missing hooks folder from the main checkout, so that the hooks also run for a host's or a person's git. */
export async function installHooks(services: TaskServices, root: string): Promise<void> {
  const hooks = await missingHooks(services, root);
  const { main } = services.repository;
  if (!hooks || !isWithin(root, join(root, hooks)) || !existsSync(join(main, hooks))) return;
  cpSync(join(main, hooks), join(root, hooks), { recursive: true, verbatimSymlinks: true });
  // Remove the copy again unless git ignores it, or it would be committed with the task's work.
  if ((await untrackedFiles(gitIn(root, services.signal), ["--exclude-standard", "--", hooks])).length > 0)
    rmSync(join(root, hooks), { recursive: true });
}

/** Git for commands that run hooks. It has the task's variables, and borrows the main checkout's hooks if needed. */
export async function gitWithHooks(services: TaskServices, workplace: Workplace): Promise<Git> {
  const { repository, sandbox, signal } = services;
  const borrowed = await missingHooks(services, workplace.path);
  const guard = sandbox.gitGuard(workplace);
  // Hooks that run in the sandbox are borrowed by it.
  const borrowing: GitGuard = async (root, args) =>
    (await guard?.(root, args)) ?? {
      config: borrowed ? [`core.hooksPath=${join(repository.main, borrowed)}`] : [],
      env: {},
    };
  return gitIn(workplace.path, signal, [], await environmentOf(services, workplace), guard && borrowing);
}

/**
 * Runs the hook that `git worktree add --no-checkout` skipped, and returns warnings. Call it after setup, because the
 * hook may need the installed packages.
 */
export async function runPostCheckoutHook(
  services: TaskServices,
  workplace: Workplace,
  commit: string,
): Promise<string[]> {
  const { repository, hooksPath } = services;
  const folder = (await hooksPath()) || join(repository.git?.commonDir ?? "", "hooks");
  if (![workplace.path, repository.main].some((root) => existsSync(resolve(root, folder, "post-checkout")))) return [];
  const args = ["hook", "run", "--ignore-missing", "post-checkout", "--", "0".repeat(commit.length), commit, "1"];
  const { exitCode, stderr } = await (await gitWithHooks(services, workplace)).attempt(args);
  return exitCode === 0 ? [] : [`Its post-checkout hook failed: ${tail(stderr.text.trim(), 500)}`];
}
