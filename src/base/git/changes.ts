import type { Git } from "./git.js";

/** How one file differs between two commits or trees. */
export interface Change {
  path: string;
  /** The earlier path of a renamed file. */
  from?: string;
  status: "added" | "deleted" | "renamed" | "modified";
  /** Its mode and its blob's id, before and after. Both are zeros where there is no file. */
  modes: [string, string];
  blobs: [string, string];
  /** The numbers of lines. Null for a binary file. */
  added: number | null;
  removed: number | null;
}

const STATUSES: Record<string, Change["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** Lists the files that differ. A renamed file counts once. */
export async function listChanges(git: Git, from: string, to: string): Promise<Change[]> {
  const args = ["diff-tree", "-r", "-z", "--find-renames", "--raw", "--numstat", "--no-abbrev", from, to];
  const fields = (await git.output(args)).split("\0").values();
  const next = (): string => fields.next().value ?? "";
  const changes = new Map<string, Change>();
  // All the raw records come first, and then the counts of lines.
  for (const field of fields) {
    const raw = /^:(\d+) (\d+) (\w+) (\w+) (\w)/.exec(field);
    if (raw) {
      const [, oldMode = "", newMode = "", oldBlob = "", newBlob = "", letter = ""] = raw;
      const from = letter === "R" ? next() : undefined;
      const path = next();
      const status = STATUSES[letter] ?? "modified";
      changes.set(path, {
        path,
        ...(from && { from }),
        status,
        modes: [oldMode, newMode],
        blobs: [oldBlob, newBlob],
        added: null,
        removed: null,
      });
      continue;
    }
    const [, added, removed, named] = /^(\d+|-)\t(\d+|-)\t(.*)$/s.exec(field) ?? [];
    // A rename has its two paths in the next fields.
    if (named === "") next();
    const change = named === undefined ? undefined : changes.get(named || next());
    if (change && added !== "-") Object.assign(change, { added: Number(added), removed: Number(removed) });
  }
  return [...changes.values()];
}

const nameOfChange = ({ from, path }: Pick<Change, "from" | "path">): string => (from ? `${from} → ${path}` : path);

/** One line for each file, with its whole path. */
export const summarizeChanges = (changes: Change[]): string =>
  changes
    .map(
      (change) =>
        `${nameOfChange(change)} | ${change.added === null ? "binary" : `+${change.added} -${change.removed}`}`,
    )
    .join("\n");

export const emptyTree = async (git: Git): Promise<string> =>
  (await git.output(["hash-object", "-t", "tree", "--stdin"])).trim();
