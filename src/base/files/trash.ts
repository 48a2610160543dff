import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { errnoOf } from "../errors.js";
import { isObject, tryParseJson } from "../formats/json.js";
import { type CheckoutPath, entryAt, namesIn } from "./paths.js";

export interface TrashEntry {
  id: string;
  /** The original path, relative to `root`, the checkout that it was deleted from. */
  path: string;
  root: string;
  trashedAt: number;
}

function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    cpSync(from, to, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      errorOnExist: true,
      force: false,
    });
    rmSync(from, { recursive: true });
  }
}

/**
 * Holds deleted files and folders, so that they can be restored. Each entry is a folder in the state folder, with the
 * deleted item (`content`) and a record of where it came from (`label.json`).
 */
export class Trash {
  readonly #folder: string;

  constructor(
    stateFolder: string,
    private readonly root: string,
  ) {
    this.#folder = join(stateFolder, "trash");
  }

  contentOf(id: string): string {
    return join(this.#folder, id, "content");
  }

  put(id: string, { absolute, path }: CheckoutPath): void {
    const label: TrashEntry = { id, path, root: this.root, trashedAt: performance.timeOrigin + performance.now() };
    mkdirSync(join(this.#folder, id), { recursive: true });
    writeFileSync(join(this.#folder, id, "label.json"), JSON.stringify(label));
    move(absolute, this.contentOf(id));
  }

  takeOut(id: string, { absolute }: CheckoutPath): void {
    move(this.contentOf(id), absolute);
    rmSync(join(this.#folder, id), { recursive: true });
  }

  #everything(): TrashEntry[] {
    return namesIn(this.#folder).flatMap((id) => {
      const file = join(this.#folder, id, "label.json");
      const label = entryAt(file) && tryParseJson(readFileSync(file, "utf8"));
      return isObject(label)
        ? [{ id, path: String(label.path), root: String(label.root), trashedAt: Number(label.trashedAt) }]
        : [];
    });
  }

  /**
   * Lists the entries of all of the repository's checkouts: this checkout's first, and newest first within that order.
   */
  list(): TrashEntry[] {
    return this.#everything()
      .filter(({ id }) => entryAt(this.contentOf(id)))
      .sort((a, b) => Number(b.root === this.root) - Number(a.root === this.root) || b.trashedAt - a.trashedAt);
  }

  async dropOlderThan(time: number): Promise<void> {
    for (const { id, trashedAt } of this.#everything()) {
      if (trashedAt < time) await rm(join(this.#folder, id), { recursive: true, force: true });
    }
  }
}
