import { cpSync, existsSync, rmSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../../base/files/paths.js";
import { type Git, gitIn, NO_HOOKS, untrackedFiles } from "../../base/git/git.js";
import { tail } from "../../base/text.js";
import type { TaskServices } from "../services.js";
import { environmentOf, type Workplace } from "./workplace.js";

/** A hooks folder that git does not track, such as husky's, is missing from a worktree, and git skips the hooks without a word. */
async function missingHooks({ repository, hooksPath }: TaskServices, root: string): Promise<string | undefined> {
  const hooks = root === repository.main ? "" : await hooksPath();
  return hooks && !isAbsolute(hooks) && !existsSync(join(root, hooks)) ? hooks : undefined;
}

/** Gives a worktree its own copy of that folder, so that any git runs the hooks there, a host's or a person's too. */
export async function installHooks(services: TaskServices, root: string): Promise<void> {
  const hooks = await missingHooks(services, root);
  const { main } = services.repository;
  if (!hooks || !isWithin(root, join(root, hooks)) || !existsSync(join(main, hooks))) return;
  cpSync(join(main, hooks), join(root, hooks), { recursive: true, verbatimSymlinks: true });
  // What git does not ignore would be committed with the task's work.
  if ((await untrackedFiles(gitIn(root, services.signal), ["--exclude-standard", "--", hooks])).length > 0)
    rmSync(join(root, hooks), { recursive: true });
}

/** Git for commands that run hooks: with the task's variables, and with the main checkout's hooks where it has none. */
export async function gitWithHooks(
  services: TaskServices,
  workplace: Workplace,
  { sandboxed = false } = {},
): Promise<Git> {
  const { repository, settings, signal } = services;
  // Where nothing may run outside the sandbox, a git that must stay outside runs no hooks.
  if (settings.sandbox.mode === "required" && !sandboxed) return gitIn(workplace.path, signal, [NO_HOOKS]);
  const borrowed = await missingHooks(services, workplace.path);
  const config = borrowed ? [`core.hooksPath=${join(repository.main, borrowed)}`] : [];
  return gitIn(workplace.path, signal, config, await environmentOf(services, workplace));
}

/** Runs the hook that `git worktree add` would have run. It comes after setup, whose packages it may need. Returns warnings. */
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
