// Rulings for a command that runs outside the sandbox. They stand in for limits that the sandbox would set by itself.

import { relative } from "node:path";
import { isWithin } from "../base/files/paths.js";
import type { Situation } from "./action.js";
import { pathsOf } from "./command-files.js";
import type { CommandPart } from "./commands/command.js";
import { startsWith } from "./commands/rule-matching.js";
import { governingAt } from "./governing.js";
import { askAbout, askAboutGoverning, type Ruling, refuse } from "./ruling.js";

const SHARED_STASH = refuse("git stash", {
  code: "DENIED",
  message: "In this shell, git's stash is shared with the user and every other task, so a pop could take their work.",
  next: "Run the same command with toolcrib's shell.run, where this task has a stash of its own. Or commit instead.",
});

export const isGitCommand = ({ spellings }: CommandPart, name: string) =>
  spellings.some((words) => startsWith(words, ["git", name]));

/** A host's shell in a task shares the stash and the other branches with everyone else. */
export function sharedGitRulings(parts: CommandPart[], line: string): Ruling[] {
  if (parts.some((part) => isGitCommand(part, "stash") && part.effect !== "read")) return [SHARED_STASH];
  return parts.some((part) => part.changesShared === "branch")
    ? [askAbout("moving a branch from a task", "that skips the checks of a merge", `run ${line}`)]
    : [];
}

/** Nothing stops a command from changing a governing file, so naming one needs approval. */
export async function governingFileRulings(parts: CommandPart[], cwd: string, root: string, situation: Situation) {
  const governing = [...(await situation.governing()), ".git/hooks", ".git/config"];
  const onlyReads = (part: CommandPart) => part.effect === "read" || (part.plain && isGitCommand(part, "add"));
  const paths = parts.flatMap((part) =>
    pathsOf(part, [...part.writes, ...(onlyReads(part) ? [] : part.operands)], cwd),
  );
  const touched = paths.flatMap((path) => (isWithin(root, path) && governingAt(relative(root, path), governing)) || []);
  const rulings = [...new Set(touched)].map((path) => askAboutGoverning(`a command that names ${path}`, path));
  return parts.some((part) => part.changesShared === "settings")
    ? [...rulings, askAboutGoverning("a command that changes git's settings", ".git/config")]
    : rulings;
}
