import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "./files/atomic.js";
import { namesIn } from "./files/paths.js";
import { readSmallText } from "./formats/small-text.js";
import { locateRepository, type Repository } from "./git/repository.js";
import { sha256 } from "./hash.js";
import { stateFolder, userStateFolder } from "./state-folders.js";

/** A short name for a repository on this machine. */
export const idOfRepository = ({ main }: Repository): string => sha256(main).slice(0, 16);

/** Adds a repository to the user's list of those in use. Call it when something there may come to need a person. */
export function noteInUse(repository: Repository): void {
  const file = join(userStateFolder(), "repositories", idOfRepository(repository));
  try {
    if (!existsSync(file)) writeAtomically(file, `${repository.main}\n`);
  } catch {
    // A user may have no state folder that can be written, as in a container.
  }
}

function repositoryAt(path: string): Repository | undefined {
  try {
    return locateRepository(path);
  } catch {
    // The folder is gone, or is a bare repository without a worktree.
    return undefined;
  }
}

/** The repositories that have had a task, a request or a question, or that the user trusts, and that are still there. */
export function repositoriesInUse(): Repository[] {
  const folders = ["repositories", "trusted"].map((name) => join(userStateFolder(), name));
  const paths = folders.flatMap((folder) =>
    namesIn(folder).flatMap((name) => readSmallText(folder, name, [])?.replace(/\n$/, "") ?? []),
  );
  return [...new Set(paths)].sort().flatMap((path) => {
    const repository = repositoryAt(path);
    return repository?.main === path && existsSync(stateFolder(repository)) ? repository : [];
  });
}
