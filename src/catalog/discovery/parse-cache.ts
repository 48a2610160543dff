import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isListOfObjects } from "../../base/formats/json.js";
import type { Problem } from "../../base/formats/typed-file.js";
import type { CliTool } from "./cli-tool.js";

interface Parsed {
  /** The build that parsed it: a bundled file's name has a hash of its code and of all that it imports. */
  parser: string;
  text: string;
  tools: CliTool[];
  problems: Problem[];
}

/** Parses `agent-tools.yaml`. A cold YAML parser is most of the hook's time, so the hook keeps the result in `cacheFile`. */
export async function parseCached(text: string, cacheFile: string | undefined): Promise<Parsed> {
  const parser = import.meta.filename;
  try {
    const cached: Parsed | undefined = cacheFile && JSON.parse(readFileSync(cacheFile, "utf8"));
    if (cached?.parser === parser && cached.text === text && [cached.tools, cached.problems].every(isListOfObjects))
      return cached;
  } catch {
    // There is none yet, or it is damaged.
  }
  const problems: Problem[] = [];
  const parsed = { parser, text, tools: (await import("./parse.js")).parseTools(text, problems), problems };
  if (!cacheFile) return parsed;
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    // Not `writeAtomically`, whose random names need a module that is slow to load.
    writeFileSync(`${cacheFile}.${process.pid}`, JSON.stringify(parsed));
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  } catch {
    // A read-only repository only loses the speed.
  }
  return parsed;
}
