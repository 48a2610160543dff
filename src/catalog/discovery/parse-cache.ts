import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isListOfObjects } from "../../base/formats/json.js";
import type { Problem } from "../../base/formats/small-text.js";
import type { CliTool } from "./cli-tool.js";

interface Parsed {
  /**
   * Identifies the build that did the parsing. It is this bundle's file name, which includes a hash of its code and its
   * imports.
   */
  parser: string;
  text: string;
  tools: CliTool[];
  problems: Problem[];
}

/**
 * Parses `agent-tools.yaml`. Loading the YAML parser is most of the hook's time, so the result is kept in `cacheFile`.
 */
export async function parseCached(text: string, cacheFile: string | undefined): Promise<Parsed> {
  const parser = import.meta.filename;
  try {
    const cached: Parsed | undefined = cacheFile && JSON.parse(readFileSync(cacheFile, "utf8"));
    if (cached?.parser === parser && cached.text === text && [cached.tools, cached.problems].every(isListOfObjects))
      return cached;
  } catch {
    // The cache file is missing or damaged, so parse again.
  }
  const problems: Problem[] = [];
  const parsed = { parser, text, tools: (await import("./parse.js")).parseTools(text, problems), problems };
  if (!cacheFile) return parsed;
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    // Avoid `writeAtomically`: its random file names need node:crypto, which is slow to load.
    writeFileSync(`${cacheFile}.${process.pid}`, JSON.stringify(parsed));
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  } catch {
    // The cache is optional, so a read-only repository is only slower.
  }
  return parsed;
}
