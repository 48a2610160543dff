import { type Dirent, readdirSync, statSync } from "node:fs";
import { isSecretFile, mayBeSecretFile } from "./secret-files.js";

/** Secret files are near the top of a project, so only this many folders are searched, the shallowest first. */
const MAX_FOLDERS = 2000;
/** Installed packages have keys too, but those are test fixtures. */
const NOT_SEARCHED =
  /^(\.git|node_modules|\.?venv|site-packages|__pycache__|\.tox|target|vendor|\.pnpm-store|\.next|\.cache)$/;
/** A folder that changed this recently could change again without its time moving. */
const UNSETTLED_MS = 20;

interface Listing {
  changedAt: number | undefined;
  folders: string[];
  files: string[];
}

function list(root: string, folder: string, known: Listing | undefined): Listing {
  let entries: Dirent[] = [];
  let changedAt: number | undefined;
  try {
    const { ctimeMs } = statSync(`${root}/${folder}`);
    if (known?.changedAt === ctimeMs) return known;
    changedAt = Date.now() - ctimeMs > UNSETTLED_MS ? ctimeMs : undefined;
    entries = readdirSync(`${root}/${folder}`, { withFileTypes: true });
  } catch {
    // The folder has just gone, or cannot be read.
  }
  const names = (isWanted: (entry: Dirent) => boolean) => entries.filter(isWanted).map(({ name }) => folder + name);
  return {
    changedAt,
    folders: names((entry) => entry.isDirectory() && !NOT_SEARCHED.test(entry.name)).map((path) => `${path}/`),
    files: names((entry) => !entry.isDirectory()).filter((path) => isSecretFile(path) || mayBeSecretFile(path)),
  };
}

/** Returns a function that lists the files of a checkout which may hold secrets. It reads only the folders that have changed. */
export function secretFileFinder(root: string, maxFolders = MAX_FOLDERS): () => string[] {
  let listings = new Map<string, Listing>();
  return () => {
    const known = listings;
    const queue = [""];
    listings = new Map();
    for (const folder of queue) {
      const listing = list(root, folder, known.get(folder));
      listings.set(folder, listing);
      queue.push(...listing.folders.slice(0, maxFolders - queue.length));
    }
    return [...listings.values()].flatMap(({ files }) => files);
  };
}
