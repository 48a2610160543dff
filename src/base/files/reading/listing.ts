import { readdirSync } from "node:fs";
import { join } from "node:path";
import { byCodePoint, plural } from "../../text.js";
import { endOfPath, globFilter, pathOf, ripgrep, type SearchScope } from "./ripgrep.js";

const MAX_FILES = 200_000;
/** Without a depth or a glob, the listing goes as deep as fits in this many lines. */
const OVERVIEW_LINES = 200;

export interface Listing {
  text: string;
  totalFiles: number;
  /** Set if the listing stopped at `MAX_FILES`. */
  incomplete?: true;
}

/** Collapses the files below `depth` into their folder. Maps each line of the listing to its number of files. */
function foldAt(files: string[][], depth: number, maxLines = Number.POSITIVE_INFINITY): Map<string, number> {
  const lines = new Map<string, number>();
  for (const parts of files) {
    const line = parts.length > depth ? `${parts.slice(0, depth).join("/")}/` : parts.join("/");
    if (lines.set(line, (lines.get(line) ?? 0) + 1).size > maxLines) break;
  }
  return lines;
}

function overviewDepth(files: string[][], minDepth: number): number {
  const maxDepth = files.reduce((most, parts) => Math.max(most, parts.length), minDepth);
  let depth = minDepth;
  while (depth < maxDepth && foldAt(files, depth + 1, OVERVIEW_LINES).size <= OVERVIEW_LINES) depth++;
  return depth;
}

/** Finds the symbolic links and empty folders in the listed folders, because ripgrep reports only regular files. */
function linksAndEmptyFolders({ root, within }: SearchScope, lines: string[], depth: number): string[] {
  const top = within.path === "." ? "" : `${within.path}/`;
  const folders = new Set([top]);
  for (const line of lines) {
    for (let at = line.indexOf("/", top.length); at !== -1; at = line.indexOf("/", at + 1))
      folders.add(line.slice(0, at + 1));
  }
  const entries = (folder: string) => {
    try {
      return readdirSync(join(root, folder), { withFileTypes: true });
    } catch {
      // The folder is unreadable or has just been removed, so there is nothing to add for it.
      return undefined;
    }
  };
  return [...folders]
    .filter((folder) => folder.split("/").length <= depth)
    .flatMap((folder) =>
      (entries(folder) ?? []).flatMap((entry) => {
        const path = folder + entry.name;
        if (entry.isSymbolicLink()) return [`${path} (link)`];
        return entry.isDirectory() && !folders.has(`${path}/`) && entries(path)?.length === 0
          ? [`${path}/ (empty)`]
          : [];
      }),
    );
}

/** Lists the files in `scope`. A folder at `depth` is shown as one line, with its number of files. */
export async function listFiles(scope: SearchScope, depth: number | undefined): Promise<Listing> {
  const wanted = globFilter(scope);
  const files: string[][] = [];
  await ripgrep(scope, ["--files"], endOfPath, (record) => {
    const path = pathOf(record);
    return !wanted(path) || files.push(path.split("/")) < MAX_FILES;
  });
  const above = scope.within.path === "." ? 0 : scope.within.path.split("/").length;
  const automatic = () => (scope.glob ? Number.POSITIVE_INFINITY : overviewDepth(files, above + 1));
  const maxDepth = depth === undefined ? automatic() : above + depth;
  const folded = foldAt(files, maxDepth);
  const lines = [...folded].map(([line, count]) => (line.endsWith("/") ? `${line} (${plural(count, "file")})` : line));
  const all = scope.glob ? lines : lines.concat(linksAndEmptyFolders(scope, [...folded.keys()], maxDepth));
  return {
    text: all.sort(byCodePoint).join("\n"),
    totalFiles: files.length,
    ...(files.length >= MAX_FILES && { incomplete: true }),
  };
}
