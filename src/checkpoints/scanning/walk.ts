import { type BigIntStats, existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errnoOf } from "../../base/errors.js";
import { isTemporary } from "../../base/files/atomic.js";
import { entryAt, isWithin, relativePath } from "../../base/files/paths.js";
import { matchPatterns } from "../../base/files/patterns.js";
import { gitIn, LITERAL, outputBytes, pathsIn } from "../../base/git/git.js";
import { gitDirOf, locateRepository } from "../../base/git/repository.js";
import { userStateFolder } from "../../base/state-folders.js";
import { MIB } from "../../base/text.js";
import type { History } from "../history.js";
import { isDependencyName, isGeneratedName } from "./generated-folders.js";

/** A folder that git does not track is left out if it has more new files than this. */
const MAX_FOLDER_FILES = 20_000;
const ENTRIES_PER_TURN = 2000;

/** Why a path is left out of checkpoints. "foreign" is another worktree, or toolcrib's own state. */
export type SkipReason = "generated" | "large" | "excluded" | "foreign" | "unreadable";

/** The folders that lead to `path`, then the path itself: "a", "a/b" and "a/b/c" for "a/b/c". */
export function lineageOf(path: string): string[] {
  const lineage: string[] = [];
  for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) lineage.push(path.slice(0, end));
  return [...lineage, path];
}

/** Whether `path` is one of `paths`, or inside one. */
export const isAmong = (paths: { has(path: string): boolean }, path: string): boolean =>
  lineageOf(path).some((step) => paths.has(step));

const isFileOrLink = (stats: BigIntStats) => stats.isFile() || stats.isSymbolicLink();

interface WalkOptions extends Pick<History, "checkout" | "settings" | "signal"> {
  /** The paths to leave out. The walk adds those that it decides to leave out. */
  skipped: Map<string, SkipReason>;
  /** The files that are kept already. They do not count towards a folder's size. */
  known: Map<string, unknown>;
  /** Judges a folder such as `build` again even if its files are kept already, as after a change to `.gitignore`. */
  reviews: boolean;
}

/** Finds the files and links that checkpoints keep. Paths are relative to the checkout's root, which itself is "". */
export class Walk {
  readonly found = new Map<string, BigIntStats>();
  /** The git folders of nested repositories. They are never kept. */
  readonly nestedGitFolders: string[] = [];
  readonly #root: string;
  readonly #isExcluded: (path: string) => boolean;
  readonly #ignoredFolders = new Map<string, Set<string>>();
  readonly #realFolders = new Map<string, boolean>();
  #entriesThisTurn = 0;

  constructor(private readonly options: WalkOptions) {
    this.#root = options.checkout.root;
    this.#isExcluded = matchPatterns(options.settings.checkpoints.exclude);
  }

  /** Adds what is at `path`. A folder is walked unless it is skipped, but a file is added even in a skipped folder. */
  async add(path: string): Promise<void> {
    if (this.found.has(path) || !this.#mayKeep(path)) return;
    const stats = this.#stat(path);
    if (stats?.isDirectory() && !isAmong(this.options.skipped, path)) await this.#addFolder(path);
    else if (stats && isFileOrLink(stats) && this.#isReal(path)) this.found.set(path, stats);
  }

  #skip(path: string, reason: SkipReason): void {
    this.options.skipped.set(path, reason);
  }

  #mayKeep(path: string): boolean {
    const isExcluded = path !== "" && this.#isExcluded(path);
    if (isExcluded) this.#skip(path, "excluded");
    return !isExcluded && !isTemporary(path);
  }

  #stat(path: string): BigIntStats | undefined {
    try {
      const stats = lstatSync(`${this.#root}/${path}`, { bigint: true, throwIfNoEntry: false });
      // Node turns the bytes of a name that is not UTF-8 into this character, and then cannot find the file.
      if (!stats && path.includes("\uFFFD")) this.#skip(path, "unreadable");
      return stats;
    } catch (error) {
      if (!["ENOTDIR", "ELOOP"].includes(errnoOf(error) ?? "")) this.#skip(path, "unreadable");
      return undefined;
    }
  }

  /** Whether the entry is really at `path`: not behind a link to a folder, nor under a name in another letter case. */
  #isReal(path: string): boolean {
    const absolute = join(this.#root, path);
    const isLink = () => entryAt(absolute)?.isSymbolicLink();
    const checked = process.platform === "linux" || isLink() ? dirname(absolute) : absolute;
    const isReal = this.#realFolders.get(checked) ?? (existsSync(checked) && realpathSync.native(checked) === checked);
    this.#realFolders.set(checked, isReal);
    return isReal;
  }

  /** The git repository that `folder` is in, which may be a submodule, and the folder's path in it. */
  #repositoryOf(folder: string) {
    const { git, root } = locateRepository(dirname(join(this.#root, folder)));
    return git && { git: gitIn(root, this.options.signal), path: relativePath(root, join(this.#root, folder)) };
  }

  async #isGenerated(folder: string): Promise<boolean> {
    const { known, reviews } = this.options;
    if (!isGeneratedName(basename(folder))) return false;
    if (!reviews && [...known.keys()].some((path) => path.startsWith(`${folder}/`))) return false;
    const repository = this.#repositoryOf(folder);
    if (!repository) return isDependencyName(basename(folder));
    const { git, path } = repository;
    if (!this.#ignoredFolders.has(git.root)) {
      const listing = await outputBytes(git, ["ls-files", "-z", "-o", "-i", "--directory", "--exclude-standard"]);
      const folders = pathsIn(listing?.toString() ?? "").map((entry) => entry.replace(/\/$/, ""));
      this.#ignoredFolders.set(git.root, new Set(folders));
    }
    return isAmong(this.#ignoredFolders.get(git.root) ?? new Set(), path);
  }

  async #isTracked(folder: string): Promise<boolean> {
    const repository = this.#repositoryOf(folder);
    const listing = repository && (await outputBytes(repository.git, ["ls-files", "--", LITERAL + repository.path]));
    return Boolean(listing?.length);
  }

  #isForeign(folder: string, names: string[]): boolean {
    const { stateFolder, gitDirs } = this.options.checkout;
    const absolute = join(this.#root, folder);
    if ([stateFolder, userStateFolder(), ...gitDirs].includes(absolute)) return true;
    const gitDir = names.includes(".git") ? gitDirOf(absolute) : undefined;
    if (gitDir && isWithin(absolute, gitDir)) this.nestedGitFolders.push(`${folder}/.git`);
    return gitDir !== undefined && gitDirs.some((dir) => dirname(gitDir) === join(dir, "worktrees"));
  }

  async #namesToWalk(folder: string): Promise<string[]> {
    let names: string[] = [];
    try {
      if (folder === "" || this.#isReal(folder)) names = readdirSync(join(this.#root, folder));
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") this.#skip(folder, "unreadable");
    }
    if (folder === "" || names.length === 0) return names;
    const reason = this.#isForeign(folder, names) ? "foreign" : (await this.#isGenerated(folder)) && "generated";
    if (reason) this.#skip(folder, reason);
    return reason ? [] : names;
  }

  /** Walks a folder. Returns its load: 1 means that its new files just reach the limit, in number or in size. */
  async #addFolder(folder: string): Promise<number> {
    const { skipped, known, settings, signal } = this.options;
    const { megabytes, file_megabytes } = settings.checkpoints;
    let mayBeSkipped = folder !== "";
    let load = 0;
    for (const name of await this.#namesToWalk(folder)) {
      if (++this.#entriesThisTurn % ENTRIES_PER_TURN === 0) await nextTurn(undefined, { signal });
      const path = folder ? `${folder}/${name}` : name;
      const stats = name !== ".git" && !skipped.has(path) && this.#mayKeep(path) ? this.#stat(path) : undefined;
      if (stats?.isDirectory()) load += await this.#addFolder(path);
      else if (stats && isFileOrLink(stats)) {
        this.found.set(path, stats);
        const size = Number(stats.size) / MIB;
        if (!known.has(path))
          load += Math.max(1 / MAX_FOLDER_FILES, size > file_megabytes ? 0 : size / (megabytes / 2));
      }
      if (load <= 1 || !mayBeSkipped) continue;
      mayBeSkipped = !(await this.#isTracked(folder));
      if (!mayBeSkipped) continue;
      for (const inside of this.found.keys()) if (inside.startsWith(`${folder}/`)) this.found.delete(inside);
      for (const inside of skipped.keys()) if (inside.startsWith(`${folder}/`)) skipped.delete(inside);
      this.#skip(folder, "large");
      // One large folder must not cost its neighbours their checkpoints. Several of them make the parent a data set too.
      return 0.3;
    }
    return mayBeSkipped ? load : 0;
  }
}
