import { readFileSync, statSync } from "node:fs";
import { writeAtomically } from "../base/files/atomic.js";
import { fileFingerprint, type Problem } from "../base/formats/typed-file.js";
import type { Repository } from "../base/git/repository.js";
import { packagePath } from "../base/package.js";
import type { ServerStatus } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";

/** A tool, and where it is defined. */
export interface DefinedTool {
  entry: ToolEntry;
  file: string;
  line?: number | undefined;
}

/** What one part of a source gave. It holds while the files that it was read from are unchanged. */
export interface ReadResult {
  tools: DefinedTool[];
  problems: Problem[];
  /** By path from the root. */
  fingerprints: Record<string, string>;
  /** For a failure whose cause may lie elsewhere, such as a package not yet installed: when to try again. */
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
  /** Takes what MCP servers last said for the record, in order to write it. */
  acceptServerTools: boolean;
}

export function isCurrent(
  root: string,
  { fingerprints, retryAt = Number.POSITIVE_INFINITY }: Pick<ReadResult, "fingerprints" | "retryAt">,
): boolean {
  return (
    Date.now() < retryAt &&
    Object.entries(fingerprints).every(([file, fingerprint]) => fileFingerprint(`${root}/${file}`) === fingerprint)
  );
}

/** The portal's own copy of the manifest, in the state folder, kept in parts so that one change costs one reading. */
export class ReadCache {
  readonly #build = String(statSync(packagePath("dist", "builtin.manifest.json")).ctimeMs);
  #stored = new Map<string, ReadResult>();
  #used = new Map<string, ReadResult>();
  #changed = false;

  /** With `afresh`, what is in `file` is not believed, only replaced. */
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
      // There is none, or it is damaged; it is made again.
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

  /** The reading that is stored under `key` if its files are unchanged, and otherwise a new one from `read`. */
  async cached(key: string, read: () => Promise<ReadResult>): Promise<ReadResult> {
    return this.get(key) ?? this.set(key, await read());
  }

  /** Ends a pass over the sources: forgets what it did not ask for, and writes the rest out if any is new. */
  save(): void {
    try {
      if (this.#changed && this.file)
        writeAtomically(this.file, JSON.stringify({ build: this.#build, readings: [...this.#used] }));
    } catch {
      // A read-only state folder only loses the speed.
    }
    this.#stored = this.#used;
    this.#used = new Map();
    this.#changed = false;
  }
}
