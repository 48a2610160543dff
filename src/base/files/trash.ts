import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { errnoOf } from "../errors.js";
import { isObject, tryParseJson } from "../formats/json.js";
import { entryAt, namesIn, type Place } from "./paths.js";

export interface TrashEntry {
  id: string;
  /** Where it was, from the root of its checkout. */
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

/** Deleted files and folders of one checkout. Each is a folder in the state folder: the thing itself, and a label. */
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

  put(id: string, { absolute, path }: Place): void {
    const label: TrashEntry = { id, path, root: this.root, trashedAt: performance.timeOrigin + performance.now() };
    mkdirSync(join(this.#folder, id), { recursive: true });
    writeFileSync(join(this.#folder, id, "label.json"), JSON.stringify(label));
    move(absolute, this.contentOf(id));
  }

  takeOut(id: string, { absolute }: Place): void {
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

  /** What can be restored, from any checkout of the repository. This checkout's comes first, then the newest. */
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
