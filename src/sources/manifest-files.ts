import { readFileSync } from "node:fs";
import { isObject, type JsonObject } from "../base/formats/json.js";
import { decodeAnyText } from "../base/formats/small-text.js";
import { listOf } from "../catalog/schema/json-schema.js";

export const MANIFEST_FOLDER = ".toolcrib/manifests";
export const CONFIG_FILE = `${MANIFEST_FOLDER}/manifest.config.json`;
/** A person's own sources. Git ignores this file, and nothing in it reaches a file that is meant for committing. */
export const LOCAL_CONFIG_FILE = `${MANIFEST_FOLDER}/manifest.config.local.json`;
export const COMMITTED_MANIFEST = `${MANIFEST_FOLDER}/tool.manifest.json`;

/** The file that a source is configured in. */
export const configFileOf = ({ local }: { local?: boolean }): string => (local ? LOCAL_CONFIG_FILE : CONFIG_FILE);

/** The tools in a manifest, unvalidated. Empty if the file is missing or damaged. */
export function toolsInManifest(file: string): JsonObject[] {
  try {
    return listOf(JSON.parse(decodeAnyText(readFileSync(file))).tools).filter(isObject);
  } catch {
    return [];
  }
}
