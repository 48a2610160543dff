import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errnoOf, ToolError } from "../errors.js";
import { nearest } from "../nearest.js";
import { expandHome } from "../process/which.js";
import { clip } from "../text.js";

const MAX_LINKS = 40;
export const LONGEST_PATH = 4096;

/** A folder that tools work in: the main checkout, a worktree, or a plain folder outside git. */
export interface Checkout {
  /** A real path, with no link in it. */
  root: string;
  /** Git's own folders, which are never written to, whatever they are called. */
  gitDirs: string[];
  /** toolcrib's own state, which is not even read: closing one of its files would drop this process's locks on it. */
  stateFolder: string;
}

/** A path that is known to be inside the checkout. */
export interface Place {
  /** Where it really is, with links followed. */
  absolute: string;
  /** From the checkout's root, with forward slashes; "." for the root. */
  path: string;
}

export interface Access {
  write?: boolean;
  /** Names a link itself rather than its target, as moving or deleting one does. */
  keepLastLink?: boolean;
}

/** Such paths compare as text, which takes a fraction of the time of `relative`. */
const isNormal = (path: string) => path.startsWith("/") && sep === "/" && !/\/\.{0,2}(\/|$)/.test(path);

export function isWithin(folder: string, path: string): boolean {
  if (isNormal(folder) && isNormal(path)) return path === folder || path.startsWith(`${folder}/`);
  const subpath = relative(folder, path);
  return subpath !== ".." && !subpath.startsWith(`..${sep}`) && !isAbsolute(subpath);
}

/** The way from `folder` to `path`, with forward slashes. */
export const wayTo = (folder: string, path: string): string =>
  isNormal(path) && isNormal(folder) && path.startsWith(`${folder}/`)
    ? path.slice(folder.length + 1)
    : relative(folder, path).replaceAll(sep, "/");

const isMissing = (error: unknown) => ["ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? "");

/** What is at `path`, without following a last link. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** The names in a folder; none where it is missing or unreadable. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Like `realpath`, also where the end of the path, or the target of a link in it, does not exist yet. */
export function realLocation(path: string, links = { followed: 0 }): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
  }
  const folder = realLocation(dirname(path), links);
  const location = join(folder, basename(path));
  if (!entryAt(location)?.isSymbolicLink()) return location;
  if (++links.followed > MAX_LINKS) throw Object.assign(new Error(`${path} is a loop of links.`), { code: "ELOOP" });
  return realLocation(resolve(folder, readlinkSync(location)), links);
}

/** Also in the spellings that macOS and Windows take for the same name. */
const isDotGit = (name: string) => /^(\.git|git~1)[. ]*(:.*)?$/i.test(name.replace(/\p{Cf}/gu, ""));

/** The one gate between a path from outside and the file system. Only the place that it returns may be opened. */
export function locate(checkout: Checkout, path: string, { write, keepLastLink }: Access = {}): Place {
  if (path.includes("\0") || path.length > LONGEST_PATH) {
    const message = `"${clip(path, 80)}" is not a path: it is over ${LONGEST_PATH} characters, or holds a NUL.`;
    throw new ToolError("VALIDATION_ERROR", message, { next: "Give a path relative to the checkout's root." });
  }
  // Read literally, "~/x" would make a folder named "~", which is a trap for whoever deletes it.
  const unresolved = resolve(checkout.root, expandHome(path));
  let absolute = realLocation(keepLastLink ? dirname(unresolved) : unresolved);
  if (keepLastLink) absolute = join(absolute, basename(unresolved));
  if (!isWithin(checkout.root, absolute)) {
    const how = isWithin(checkout.root, unresolved) ? "leads through a link to a place outside" : "is outside";
    throw new ToolError("OUTSIDE_WORKSPACE", `${path} ${how} the checkout.`, {
      next: `Use a path inside ${checkout.root}.`,
    });
  }
  if (isWithin(checkout.stateFolder, absolute)) {
    throw new ToolError("DENIED", `${path} is part of toolcrib's own state.`, {
      next: "Use the trace and artifact tools instead.",
    });
  }
  const subpath = wayTo(checkout.root, absolute);
  // In a worktree that sits inside a git folder, being under that folder does not count.
  const containsPath = (gitDir: string) => !isWithin(gitDir, checkout.root) && isWithin(gitDir, absolute);
  if (write && (subpath.split("/").some(isDotGit) || checkout.gitDirs.some(containsPath))) {
    throw new ToolError("DENIED", `${path} is inside git's own folder, which file tools never change.`, {
      next: "Use the git tools instead.",
    });
  }
  return { absolute, path: subpath || "." };
}

/** The error for a path with nothing at it, with the names that were likely meant. */
export function notFound({ absolute, path }: Place): ToolError {
  const parts = path.split("/");
  let folder = dirname(absolute);
  let missing = parts.length - 1;
  for (; missing > 0 && !entryAt(folder)?.isDirectory(); missing--) folder = dirname(folder);
  const near = nearest(parts[missing] ?? "", entryAt(folder) ? readdirSync(folder) : []).filter(
    (name) => name !== parts[missing],
  );
  const next =
    near.length > 0
      ? `Did you mean ${near.map((name) => [...parts.slice(0, missing), name].join("/")).join(" or ")}?`
      : `Paths start at the checkout's root. Find it with fs.list ${JSON.stringify({ glob: parts.at(-1) })}.`;
  return new ToolError("NOT_FOUND", `${path} does not exist.`, { next });
}

export function existing(place: Place): Stats {
  const stats = entryAt(place.absolute);
  if (!stats) throw notFound(place);
  return stats;
}

/** Refuses folders, and pipes and devices too: opening one of those can block for ever. */
export function existingFile(place: Place): Stats {
  const stats = existing(place);
  if (stats.isFile()) return stats;
  const message = `${place.path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`;
  const path = stats.isDirectory() ? place.path : dirname(place.path);
  throw new ToolError("VALIDATION_ERROR", message, {
    next: `Name a file; fs.list ${JSON.stringify({ path })} shows them.`,
  });
}
