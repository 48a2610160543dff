import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { realLocation } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { expandHome } from "../../base/process/which.js";
import type { Twin } from "../../hosts/tool-hooks.js";
import { isSecretFile, mayBeSecretFile } from "../../policy/secrets/secret-files.js";

/** A host's search tool has a filter for file names, beside the paths that it searches. */
export const isSearch = ({ fields }: Twin): boolean => "glob" in fields;

const textsIn = (value: unknown) => [value].flat().filter((text) => typeof text === "string");

/**
 * The secret file that a search is pointed straight at, by its path or by a filter such as `.env*`. Only such a search counts
 * as a read.
 */
export function secretFileSearched({ fields }: Twin, args: unknown, cwd: string): string | undefined {
  if (!isObject(args)) return undefined;
  const paths = textsIn(args[fields.path ?? ""] || ".").map((path) => resolve(cwd, expandHome(path)));
  const names = textsIn(args[fields.glob ?? ""]).map((glob) => glob.replace(/^[*/]+|\*+$/g, ""));
  const files = [...paths, ...paths.flatMap((path) => names.map((name) => resolve(path, name)))].filter(
    (path) => existsSync(path) && !statSync(path).isDirectory(),
  );
  return files.find((file) => isSecretFile(file) || isSecretFile(realLocation(file))) ?? files.find(mayBeSecretFile);
}
