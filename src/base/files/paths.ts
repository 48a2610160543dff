import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errnoOf, ToolError } from "../errors.js";
import { nearest } from "../nearest.js";
import { expandHome } from "../process/which.js";
import { clip } from "../text.js";
import { spelledAsOnDisk } from "./spelling.js";

const MAX_LINKS = 40;
export const MAX_PATH_LENGTH = 4096;

/** A folder that tools work in: the main checkout, a worktree, or a plain folder outside git. */
export interface Checkout {
  /** The checkout's real path, with symbolic links resolved. */
  root: string;
  /** Git's own folders. File tools never write to them, even if they are not named `.git`. */
  gitDirs: string[];
  /**
   * toolcrib's state folder. File tools do not even read it: closing a file there would release this process's locks on
   * that file.
   */
  stateFolder: string;
}

/** A path that is known to be inside the checkout. */
export interface CheckoutPath {
  /** The absolute path, with symbolic links resolved. */
  absolute: string;
  /** The path relative to the checkout's root, with forward slashes. The root itself is ".". */
  path: string;
}

export interface Access {
  write?: boolean;
  /** If the path ends in a symbolic link, use the link itself and not its target, as a move or a delete must. */
  keepLastLink?: boolean;
}

/**
 * Whether `path` is an absolute POSIX path with no empty, "." or ".." part. Such paths can be compared as strings,
 * which is much faster than `relative`.
 */
const isNormal = (path: string) => path.startsWith("/") && sep === "/" && !/\/\.{0,2}(\/|$)/.test(path);

export function isWithin(folder: string, path: string): boolean {
  if (isNormal(folder) && isNormal(path)) return path === folder || path.startsWith(`${folder}/`);
  const subpath = relative(folder, path);
  return subpath !== ".." && !subpath.startsWith(`..${sep}`) && !isAbsolute(subpath);
}

/** The path of `path` relative to `folder`, with forward slashes. */
export const relativePath = (folder: string, path: string): string =>
  isNormal(path) && isNormal(folder) && path.startsWith(`${folder}/`)
    ? path.slice(folder.length + 1)
    : relative(folder, path).replaceAll(sep, "/");

const isMissing = (error: unknown) => ["ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? "");

/** Like `lstat`, but returns undefined if nothing exists at `path`. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Lists the names in a folder. The list is empty if the folder is missing or unreadable. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Like `realpath`, but also works if the end of the path, or the target of a link in it, does not exist yet. */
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

/** Whether `name` is `.git`, in any spelling that macOS or Windows treats as the same, such as `.GIT` or `git~1`. */
const isDotGit = (name: string) => /^(\.git|git~1)[. ]*(:.*)?$/i.test(name.replace(/\p{Cf}/gu, ""));

/**
 * Resolves a path that a caller gave, and throws unless tools may access it. Every such path must pass through here,
 * and only the returned path may be opened.
 */
export function locate(checkout: Checkout, path: string, { write, keepLastLink }: Access = {}): CheckoutPath {
  if (path.includes("\0") || path.length > MAX_PATH_LENGTH) {
    const message = `"${clip(path, 80)}" is not a path: it is over ${MAX_PATH_LENGTH} characters, or holds a NUL.`;
    throw new ToolError("VALIDATION_ERROR", message, { next: "Give a path relative to the checkout's root." });
  }
  // Expand "~": taken literally, "~/x" would create a folder named "~", which is dangerous to delete from a shell.
  const unresolved = spelledAsOnDisk(resolve(checkout.root, expandHome(path)));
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
  const subpath = relativePath(checkout.root, absolute);
  // A git folder that contains the whole checkout is left out, or no file in that checkout could be written.
  const containsPath = (gitDir: string) => !isWithin(gitDir, checkout.root) && isWithin(gitDir, absolute);
  if (write && (subpath.split("/").some(isDotGit) || checkout.gitDirs.some(containsPath))) {
    throw new ToolError("DENIED", `${path} is inside git's own folder, which file tools never change.`, {
      next: "Use the git tools instead.",
    });
  }
  return { absolute, path: subpath || "." };
}

/** Builds the error for a path that does not exist, and suggests similar names that do. */
export function notFound({ absolute, path }: CheckoutPath): ToolError {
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

/** Returns the stats of whatever is at the path. Throws `NOT_FOUND` if nothing is. */
export function statExisting(place: CheckoutPath): Stats {
  const stats = entryAt(place.absolute);
  if (!stats) throw notFound(place);
  return stats;
}

/**
 * Returns the stats of a regular file. Throws for a folder, and for a pipe or device, whose opening can block forever.
 */
export function statExistingFile(place: CheckoutPath): Stats {
  const stats = statExisting(place);
  if (stats.isFile()) return stats;
  const message = `${place.path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`;
  const path = stats.isDirectory() ? place.path : dirname(place.path);
  throw new ToolError("VALIDATION_ERROR", message, {
    next: `Name a file; fs.list ${JSON.stringify({ path })} shows them.`,
  });
}

/** Throws if a checkout is gone. A write that waited for a lock must not bring a finished task's folder back. */
export function requireRoot(root: string): void {
  if (!entryAt(root)) throw new ToolError("NOT_FOUND", `${root} has just been removed.`, { next: "Start a new task." });
}
