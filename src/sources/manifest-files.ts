import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isObject, type JsonObject } from "../base/formats/json.js";
import { decodeAnyText } from "../base/formats/small-text.js";
import { listOf } from "../catalog/schema/json-schema.js";

export const MANIFEST_FOLDER = ".toolcrib/manifests";
export const CONFIG_FILE = `${MANIFEST_FOLDER}/manifest.config.json`;
export const COMMITTED_MANIFEST = `${MANIFEST_FOLDER}/tool.manifest.json`;

/** The tools in the committed manifest, unvalidated. Empty if the file is missing or damaged. */
export function committedTools(root: string): JsonObject[] {
  try {
    return listOf(JSON.parse(decodeAnyText(readFileSync(join(root, COMMITTED_MANIFEST)))).tools).filter(isObject);
  } catch {
    return [];
  }
}
