import { existsSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ToolError } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { namesIn } from "../../base/files/paths.js";
import { canonicalJson } from "../../base/formats/json.js";
import { newId, sha256 } from "../../base/hash.js";
import { userStateFolder } from "../../base/state-folders.js";
import { clip } from "../../base/text.js";
import { Locks } from "../../store/locks.js";
import { DEFAULT_MODEL, download, refuseIfTooLarge } from "./download.js";
import { faultOfCache, faultOfModel } from "./health.js";
import { type InstalledModel, installedModel, MODEL_FILES, modelHome, recordPath } from "./installed.js";

const WHAT_FITS = `Give a sentence-embedding model in ONNX format, such as ${DEFAULT_MODEL}.`;

export interface ModelSource {
  name: string;
  isFolder: boolean;
  /** Returns undefined if the model has no such file. */
  read(path: string): Promise<Buffer | undefined>;
}

/** Takes `given` as a folder if there is one, and otherwise as a name on Hugging Face. */
export function modelSource(cwd: string, given: string | undefined): ModelSource {
  const folder = given ? resolve(cwd, given) : undefined;
  if (folder && existsSync(folder) && statSync(folder).isDirectory()) {
    const read = async (path: string) => {
      const file = join(folder, path);
      if (!existsSync(file)) return undefined;
      refuseIfTooLarge(file, statSync(file).size);
      return readFileSync(file);
    };
    return { name: folder, isFolder: true, read };
  }
  const name = given ?? DEFAULT_MODEL;
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) return { name, isFolder: false, read: (path) => download(name, path) };
  throw new ToolError("NOT_FOUND", `"${clip(name, 200)}" is neither a folder nor a model's name, OWNER/MODEL.`, {
    next: `Check it, or leave it out to get ${DEFAULT_MODEL}.`,
  });
}

async function readFirst(source: ModelSource, paths: string[]): Promise<Buffer> {
  for (const path of paths) {
    const bytes = await source.read(path);
    if (bytes) return bytes;
  }
  throw new ToolError("NOT_FOUND", `${source.name} has no ${paths.join(" or ")}.`, { next: WHAT_FITS });
}

async function exclusively<T>(action: () => T | Promise<T>): Promise<T> {
  const locks = new Locks(userStateFolder());
  try {
    return await locks.hold("search model", action);
  } finally {
    locks.close();
  }
}

function modelUnlessDamaged(): InstalledModel | undefined {
  try {
    return installedModel();
  } catch {
    return undefined;
  }
}

/** Deletes all that the installed model does not use: an earlier model, and what a failed installation left. */
function removeUnused(): void {
  const model = modelUnlessDamaged();
  // Without its record, there is no telling which files the installed model uses.
  if (!model && existsSync(recordPath())) return;
  const used = [recordPath(), ...(model ? [model.folder, model.cache].map((name) => join(modelHome(), name)) : [])];
  // SQLite keeps files beside a database whose names start with its own.
  for (const path of namesIn(modelHome()).map((name) => join(modelHome(), name)))
    if (!used.some((start) => path.startsWith(start))) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Copies the model beside the installed one, tries it, and only then switches to it. */
export function installModel(source: ModelSource): Promise<InstalledModel> {
  return exclusively(async () => {
    const model: InstalledModel = { name: source.name, folder: newId("model"), cache: newId("vectors"), checksums: {} };
    mkdirSync(modelHome(), { recursive: true, mode: 0o700 });
    try {
      for (const [file, paths] of Object.entries(MODEL_FILES)) {
        const bytes = await readFirst(source, paths);
        writeAtomically(join(modelHome(), model.folder, file), bytes);
        model.checksums[file] = sha256(bytes);
      }
      const fault = await faultOfModel(model);
      if (fault)
        throw new ToolError("VALIDATION_ERROR", `${source.name} is not a usable model: ${clip(fault, 300)}.`, {
          next: WHAT_FITS,
        });
      const earlier = modelUnlessDamaged();
      const isSame = earlier && canonicalJson(earlier.checksums) === canonicalJson(model.checksums);
      if (isSame && !faultOfCache(earlier)) model.cache = earlier.cache;
      writeAtomically(recordPath(), `${JSON.stringify(model, null, 2)}\n`);
      return model;
    } finally {
      removeUnused();
    }
  });
}

/** Deletes the model and its vectors. Returns whether there was one. */
export function removeModel(): Promise<boolean> {
  return exclusively(() => {
    const wasInstalled = existsSync(recordPath());
    // The record goes first, so that portals and the indexer stop using the rest.
    for (const path of [recordPath(), modelHome()]) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    return wasInstalled;
  });
}
