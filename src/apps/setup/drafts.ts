import { readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { errnoOf, messageOf } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { entryAt, isWithin, realLocation } from "../../base/files/paths.js";
import { decodeText, type TextFile } from "../../base/files/text-file.js";
import { formatBytes, MIB } from "../../base/text.js";
import { UneditableFile } from "./editors/uneditable-file.js";

const MAX_FILE_BYTES = 4 * MIB;

/** A planned change to one file. If `before` or `after` is undefined, the file does not exist at that point. */
export interface Draft {
  /** The path from the repository's root, with symbolic links resolved. Two names for one file share a draft. */
  file: string;
  absolute: string;
  before: string | undefined;
  after: string | undefined;
  original?: TextFile;
}

/** Changes to a repository's files, kept in memory until they are saved. */
export class Drafts {
  readonly #drafts = new Map<string, Draft>();

  constructor(private readonly root: string) {}

  /**
   * Returns the file's draft, or throws `UneditableFile`. With `anywhere`, `file` is an absolute path and may be
   * outside the root, as git's own folder can be.
   */
  open(file: string, { anywhere = false } = {}): Draft {
    try {
      const absolute = realLocation(anywhere ? file : join(this.root, file));
      const inside = isWithin(this.root, absolute);
      if (!inside && !anywhere) throw new UneditableFile("it links to a place outside the repository");
      const draft =
        this.#drafts.get(absolute) ??
        read(inside ? absolute.slice(this.root.length + 1).replaceAll("\\", "/") : absolute, absolute);
      this.#drafts.set(absolute, draft);
      return draft;
    } catch (error) {
      throw error instanceof UneditableFile
        ? error
        : new UneditableFile(`it cannot be read (${errnoOf(error) ?? messageOf(error)})`);
    }
  }

  changed(): Draft[] {
    return [...this.#drafts.values()].filter(({ before, after }) => before !== after);
  }

  /** Writes a draft, keeping the file's encoding and mode. Deleting a file also deletes folders that become empty. */
  save({ absolute, after, original }: Draft): void {
    if (after !== undefined) {
      writeAtomically(absolute, original ? original.encode(after) : after);
      return;
    }
    rmSync(absolute, { force: true });
    for (
      let folder = dirname(absolute);
      folder !== this.root && readdirSync(folder).length === 0;
      folder = dirname(folder)
    )
      rmdirSync(folder);
  }
}

function read(file: string, absolute: string): Draft {
  const stats = entryAt(absolute);
  if (!stats) return { file, absolute, before: undefined, after: undefined };
  if (!stats.isFile()) throw new UneditableFile("it is not a file");
  if (stats.size > MAX_FILE_BYTES) throw new UneditableFile(`it is over ${formatBytes(MAX_FILE_BYTES)}`);
  const original = decodeText(readFileSync(absolute), file);
  if (!original) throw new UneditableFile("it is not text");
  return { file, absolute, before: original.text, after: original.text, original };
}
