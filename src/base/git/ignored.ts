import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { withTempFolder } from "../files/temp-folder.js";
import { type Git, gitFailure, NO_HOOKS, pathsIn } from "./git.js";

/** Filters `files` down to those that no ignore rule matches, whether git tracks them or not. */
export async function notIgnoredNow(git: Git, files: string[], env?: NodeJS.ProcessEnv): Promise<string[]> {
  if (files.length === 0) return files;
  // The "./" keeps git from reading a name that starts with a colon as pathspec magic.
  const stdin = files.map((file) => `./${file}`).join("\0");
  const result = await git.attempt(["check-ignore", "--no-index", "-z", "--stdin"], { env, stdin });
  if (result.exitCode > 1) throw gitFailure("check-ignore", result);
  const ignored = new Set(pathsIn(result.stdout.text));
  return files.filter((file) => !ignored.has(`./${file}`));
}

/** Filters `files` down to those that the `.gitignore` files of `commit` would not ignore. */
export async function notIgnoredAt(git: Git, commit: string, files: string[]): Promise<string[]> {
  if (files.length === 0) return files;
  const inCommit = pathsIn(await git.output(["ls-tree", "-r", "--name-only", "-z", commit]));
  if (!inCommit.some((path) => /(^|\/)\.gitignore$/.test(path))) return files;
  return withTempFolder("ignored", async (folder) => {
    const env = { GIT_WORK_TREE: join(folder, "tree"), GIT_INDEX_FILE: join(folder, "index") };
    mkdirSync(env.GIT_WORK_TREE);
    await git.output(["-c", NO_HOOKS, "restore", `--source=${commit}`, "--", ":(glob)**/.gitignore"], { env });
    return notIgnoredNow(git, files, env);
  });
}
