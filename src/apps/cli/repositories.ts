import { locateRepository } from "../../base/git/repository.js";
import { repositoriesInUse } from "../../base/repositories.js";
import type { Store } from "../../store/records.js";
import { withPortal } from "./session.js";

/**
 * The folder of the repository whose store `has` something. That is this one unless only another has it, so that an id which
 * `toolcrib tasks --all` shows works anywhere.
 */
export async function folderThatHas(cwd: string, has: (store: Store) => Promise<unknown>): Promise<string> {
  const own = locateRepository(cwd);
  const others = repositoriesInUse()
    .filter(({ main }) => main !== own.main)
    .map(({ main }) => main);
  const look = (folder: string) => withPortal(folder, ({ store }) => has(store)).catch(() => undefined);
  if (others.length === 0 || (await look(cwd))) return cwd;
  for (const folder of others) if (await look(folder)) return folder;
  return cwd;
}

/** Only a whole id leads to another repository, since a slug may name a different task in each. */
export const folderOfTask = (cwd: string, task: string): Promise<string> =>
  folderThatHas(cwd, (store) => (/^tsk_[\da-f]{12}$/.test(task) ? store.tasks.get(task) : Promise.resolve(true)));

/** The folders that a listing covers: this repository's, or with `all` or outside git, every repository in use. */
export function foldersToList(cwd: string, all = false): string[] {
  const own = locateRepository(cwd);
  return all || !own.git
    ? [...new Set([...(own.git ? [own] : []), ...repositoriesInUse()].map(({ main }) => main))]
    : [cwd];
}
