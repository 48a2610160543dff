import { readFileSync, statSync } from "node:fs";
import { writeAtomically } from "../base/files/atomic.js";
import type { JsonObject } from "../base/formats/json.js";
import { fileFingerprint, type Problem } from "../base/formats/small-text.js";
import type { Repository } from "../base/git/repository.js";
import { packagePath } from "../base/package.js";
import type { ServerStatus } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";

/** A tool, and the place where it is defined. */
export interface DefinedTool {
  entry: ToolEntry;
  file: string;
  line?: number | undefined;
}

/** The result of reading one part of a source, such as one file. It stays valid until one of its files changes. */
export interface ReadResult {
  tools: DefinedTool[];
  problems: Problem[];
  /** The fingerprints of the files that were read, by path relative to the checkout's root. */
  fingerprints: Record<string, string>;
  /**
   * When to read again even if no file has changed. Set after a failure such as a package that is not installed yet.
   */
  retryAt?: number;
  server?: ServerStatus;
  /** True if the tools are only a guess, because their code may not be loaded until the repository is trusted. */
  needsTrust?: boolean;
}

export interface ReadContext {
  /** The checkout that definitions are read from. */
  root: string;
  trusted: boolean;
  cacheFolder: string;
  readCache: ReadCache;
  repository: Repository;
  /** The tools of the committed manifest, which is parsed once for all sources. */
  committedTools(): JsonObject[];
  /** Set by `toolcrib manifest`. A source then gives what its server or document has now, and not what was recorded. */
  isRecording: boolean;
}

/** Whether a result is still valid: none of its files has changed, and it is not due for a retry. */
export function isCurrent(
  root: string,
  { fingerprints, retryAt = Number.POSITIVE_INFINITY }: Pick<ReadResult, "fingerprints" | "retryAt">,
): boolean {
  return (
    Date.now() < retryAt &&
    Object.entries(fingerprints).every(([file, fingerprint]) => fileFingerprint(`${root}/${file}`) === fingerprint)
  );
}

/** Caches read results, in memory and in `file`. Each has its own key, so one changed file causes only one new read. */
export class ReadCache {
  readonly #build = String(statSync(packagePath("dist", "builtin.manifest.json")).ctimeMs);
  #stored = new Map<string, ReadResult>();
  #used = new Map<string, ReadResult>();
  #changed = false;

  /** With `ignoreCache`, the content of `file` is not used, but `save` still overwrites it. */
  constructor(
    private readonly root: string,
    private readonly file: string | undefined,
    ignoreCache: boolean,
  ) {
    try {
      const saved: { build: string; readings: [string, ReadResult][] } | undefined =
        file && !ignoreCache ? JSON.parse(readFileSync(file, "utf8")) : undefined;
      if (saved?.build === this.#build) this.#stored = new Map(saved.readings);
    } catch {
      // The cache file is missing or damaged. `save` will write a new one.
    }
  }

  get(key: string): ReadResult | undefined {
    const result = this.#stored.get(key);
    if (!result || !isCurrent(this.root, result)) return undefined;
    this.#used.set(key, result);
    return result;
  }

  set(key: string, result: ReadResult): ReadResult {
    this.#used.set(key, result);
    this.#changed = true;
    return result;
  }

  /** Returns the result stored under `key` if its files are unchanged. Otherwise calls `read` and stores its result. */
  async cached(key: string, read: () => Promise<ReadResult>): Promise<ReadResult> {
    return this.get(key) ?? this.set(key, await read());
  }

  /**
   * Ends a pass over the sources. Drops the results that the pass did not use, and writes the file if any result is
   * new.
   */
  save(): void {
    try {
      if (this.#changed && this.file)
        writeAtomically(this.file, JSON.stringify({ build: this.#build, readings: [...this.#used] }));
    } catch {
      // The cache is optional, so a read-only state folder is only slower.
    }
    this.#stored = this.#used;
    this.#used = new Map();
    this.#changed = false;
  }
}
