import { basename, join, parse } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { clip } from "../../base/text.js";
import type { Workplace } from "../services.js";
import { mainGit, type TaskServices } from "../services.js";
import { allIgnored } from "./copying.js";
import { setupHasPassed } from "./setup.js";

/** How shells, compilers and runtimes say that a program, a module or a file is not there. */
const MISSING =
  /not found|no such file|no module named|no matching files|(cannot|could not|failed to) (find|load|resolve)/i;
const PACKAGES = "node_modules";

const wordsIn = (text: string) => text.split(/[^\w-]+/).filter(Boolean);

/**
 * The `paths` whose name, without its extension, appears in the error `lines`. If none does, returns any `node_modules`
 * folders, because an error names a missing package and not its folder.
 */
function mentionedIn(lines: string[], paths: string[]): string[] {
  const words = new Set(lines.flatMap(wordsIn));
  const named = paths.filter((path) => {
    const { dir, name } = parse(path);
    const [word = ""] = wordsIn(name);
    // Skip a file that is named after its folder, such as `app/app.log`: it would match every mention of the folder.
    return words.has(word) && !wordsIn(dir).includes(word);
  });
  return named.length > 0 ? named : paths.filter((path) => basename(path) === PACKAGES);
}

/** If a command's output suggests that the worktree lacks ignored files of the main checkout, says which ones. */
export async function missingFilesAdvice(
  services: TaskServices,
  workplace: Workplace,
  output: string,
): Promise<string | undefined> {
  const lines = output.split("\n").filter((line) => MISSING.test(line));
  if (workplace.id === undefined || lines.length === 0) return undefined;
  const absent = (await allIgnored(mainGit(services))).filter((path) => !entryAt(join(workplace.path, path)));
  const files = mentionedIn(lines, absent);
  if (files.length === 0) return undefined;
  return `The worktree lacks ${clip(files.join(", "), 200)}, which the main checkout has and git ignores. If that is the cause, ask the user to add it to [tasks] copy or setup in ai-workspace.toml`;
}

/** Advice for a failure that may come from an incomplete worktree, and not from the code. Otherwise undefined. */
export async function setupAdvice(
  services: TaskServices,
  workplace: Workplace,
  output: string,
): Promise<string | undefined> {
  if (workplace.id === undefined || !MISSING.test(output)) return undefined;
  if (!setupHasPassed(services, workplace)) return "[tasks] setup has not passed in this worktree. task.resume runs it";
  const lack = await missingFilesAdvice(services, workplace, output);
  return lack && `${lack}; task.resume applies that`;
}
