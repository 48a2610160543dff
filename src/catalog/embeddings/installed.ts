import { readFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../base/errors.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import { userStateFolder } from "../../base/state-folders.js";

/** The files of a model. A download or a folder may have each at any of these paths, and the first one found is used. */
export const MODEL_FILES = {
  "tokenizer.json": ["tokenizer.json"],
  "tokenizer_config.json": ["tokenizer_config.json"],
  "model.onnx": ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"],
};

export type ModelFile = keyof typeof MODEL_FILES;

/** The record of the installed model. Replacing its file is the one step that switches from one model to another. */
export interface InstalledModel {
  /** The name on Hugging Face, or the folder that the model was copied from. */
  name: string;
  /** The name of the folder with the model's files, inside `modelHome()`. */
  folder: string;
  /** The name of the database with the vectors that this model has made, inside `modelHome()`. */
  cache: string;
  /** Each file's SHA-256. */
  checksums: Record<string, unknown>;
}

export const modelHome = (): string => join(userStateFolder(), "search-model");
export const recordPath = (): string => join(modelHome(), "installed.json");

/** Returns undefined if no model is installed. Throws if the record is damaged. */
export function installedModel(): InstalledModel | undefined {
  let record: unknown;
  try {
    record = tryParseJson(readFileSync(recordPath(), "utf8"));
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
  const { name, folder, cache, checksums } = isObject(record) ? record : {};
  if (typeof name === "string" && typeof folder === "string" && typeof cache === "string" && isObject(checksums))
    return { name, folder, cache, checksums };
  throw new Error(`${recordPath()} is damaged`);
}

/** Throws if the file has changed since it was installed, because damaged weights would still give vectors. */
export function readModelFile({ folder, checksums }: InstalledModel, file: ModelFile): Buffer {
  const path = join(modelHome(), folder, file);
  const bytes = readFileSync(path);
  if (sha256(bytes) !== checksums[file]) throw new Error(`${path} is damaged`);
  return bytes;
}
