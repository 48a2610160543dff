import type { Stats } from "node:fs";
import { join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import type { Trash } from "../../base/files/trash.js";
import { newId } from "../../base/hash.js";

/**
 * The sandbox makes governing files read-only, but it cannot protect one that is missing, and a link can be replaced. This
 * notes the state of those paths. It returns a function that moves to the trash what has appeared there since, if `isGuilty`
 * agrees, and lists it.
 */
export function watchGoverningFiles(root: string, governing: string[], trash: Trash) {
  const unguarded = governing
    .map((path) => ({ path, before: entryAt(join(root, path)) }))
    .filter(({ before }) => !before || before.isSymbolicLink());
  return async (isGuilty: (path: string, entry: Stats) => boolean | Promise<boolean>): Promise<string[]> => {
    const trashed: string[] = [];
    for (const { path, before } of unguarded) {
      const absolute = join(root, path);
      const now = entryAt(absolute);
      if (!now || now.ctimeMs === before?.ctimeMs || !(await isGuilty(path, now))) continue;
      trash.put(newId("del"), { path, absolute });
      trashed.push(path);
    }
    return trashed;
  };
}

export const describeTrashed = (paths: string[]): string =>
  `The sandbox lets no command create ${paths.join(", ")}, which governs agents. It was moved to the trash.`;
