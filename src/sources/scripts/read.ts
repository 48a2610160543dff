import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errnoOf } from "../../base/errors.js";
import { fingerprintsOf, readSmallText } from "../../base/formats/small-text.js";
import { byCodePoint } from "../../base/text.js";
import type { ReadContext, ReadResult } from "../read-result.js";
import { TOOLS_FOLDER } from "./bindings.js";

const MAX_FILES = 50_000;
const IGNORED_NAMES = /^[._]|^node_modules$|\.d\.[cm]?ts$/;

/** Guesses from a file's text whether it defines a tool. Loading runs the file, so other scripts must not be loaded. */
function definesTool(file: string, source: string): boolean {
  if (/\bdefineTool\s*[(<]/.test(source))
    return /export default|as default|^((export )?const \w+ = |module\.exports = )?defineTool/m.test(source);
  return /tsx?$/i.test(file) && /export\s*\{\s*default\s*\}\s*from|export default (?!function|async)\w+\(/.test(source);
}

/** Adds to each problem the tool names found in its file, so that a call to one of those tools reports the problem. */
function withNames(root: string, file: string, result: ReadResult): ReadResult {
  if (result.problems.length === 0) return result;
  const source = readSmallText(root, file, [], { confined: true }) ?? "";
  const names = [...source.matchAll(/\bname"?:\s*["']?([\w.:/-]+)/gi)].map(([, name = ""]) => name);
  return { ...result, problems: result.problems.map((problem) => ({ ...problem, tools: names })) };
}

function walk(root: string, top: string): { files: string[]; listing: ReadResult } {
  const listing: ReadResult = { tools: [], problems: [], fingerprints: {} };
  const files: string[] = [];
  const fix = "Check that source's path in manifest.config.json.";
  const report = (file: string, message: string) => listing.problems.push({ file, message, fix, severity: "error" });
  const folders = [top];
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    Object.assign(listing.fingerprints, fingerprintsOf(root, [folder]));
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(join(root, folder), { withFileTypes: true });
    } catch (error) {
      if (folder !== TOOLS_FOLDER || errnoOf(error) !== "ENOENT")
        report(folder, `This folder of tools cannot be read (${errnoOf(error)}).`);
    }
    for (const entry of entries.filter(({ name }) => !IGNORED_NAMES.test(name))) {
      (entry.isDirectory() ? folders : files).push(folder === "." ? entry.name : `${folder}/${entry.name}`);
    }
    if (files.length > MAX_FILES) {
      report(top, `It has over ${MAX_FILES} files, so none was read.`);
      return { files: [], listing };
    }
  }
  return { files: files.sort(byCodePoint), listing };
}

async function readModules(files: string[], context: ReadContext): Promise<ReadResult[]> {
  const { root, readCache, trusted } = context;
  const known = files.map((file) => (trusted ? readCache.get(file) : undefined));
  const done = known.filter((result) => result !== undefined);
  const sources = new Map<string, string>();
  for (const file of files.filter((_file, index) => !known[index])) {
    const result: ReadResult = { tools: [], problems: [], fingerprints: fingerprintsOf(root, [file]) };
    const source = readSmallText(root, file, result.problems, { confined: true }) ?? "";
    if (definesTool(file, source)) sources.set(file, source);
    else done.push(readCache.set(file, result));
  }
  if (sources.size === 0) return done;
  if (!trusted) return [...done, (await import("./recorded-modules.js")).readRecordedModules(root, sources)];
  const fresh = [...sources.keys()];
  const read = await (await import("./module-files.js")).readModuleFiles(fresh, context);
  return [
    ...done,
    ...read.map((result, index) => readCache.set(fresh[index] ?? "", withNames(root, fresh[index] ?? "", result))),
  ];
}

/**
 * Reads the YAML and TypeScript tools in a folder and its subfolders. The first result tracks the folders' listings.
 */
export async function readToolFiles(folder: string, context: ReadContext): Promise<ReadResult[]> {
  const { root, readCache } = context;
  const { files, listing } = walk(root, folder);
  const scripts: ReadResult[] = [];
  for (const file of files.filter((name) => /\.ya?ml$/i.test(name))) {
    const read = async () => withNames(root, file, (await import("./yaml-file.js")).readScriptFile(root, file));
    scripts.push(await readCache.cached(file, read));
    // Yield to the event loop, so that other calls continue while a large folder is read.
    if (scripts.length % 100 === 0) await nextTurn();
  }
  const moduleFiles = files.filter((name) => /\.([cm]?[jt]s|tsx)$/i.test(name));
  return [listing, ...scripts, ...(await readModules(moduleFiles, context))];
}
