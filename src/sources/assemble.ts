import type { Problem } from "../base/formats/typed-file.js";
import { didYouMean } from "../base/nearest.js";
import { byCodePoint } from "../base/text.js";
import type { BuiltinManifest, ToolEntry } from "../catalog/entry.js";
import { CONFIG_FILE, isCore, type ManifestConfig } from "./config.js";
import type { Defined, Reading, ServerStatus } from "./readings.js";

export interface Manifest {
  /** Built-in tools in their own order, then the rest by name. */
  tools: ToolEntry[];
  core: ToolEntry[];
  problems: Problem[];
  /** Names that two of the repository's tools claim. Neither can be called. */
  clashes: Map<string, Problem>;
  servers: ServerStatus[];
}

const placeOf = ({ file, line }: Defined) => (line ? `${file}:${line}` : file);

/** Joins what the sources gave. A built-in tool keeps its name, so that no repository can stand in for one. */
export function assemble(builtin: BuiltinManifest, readings: Reading[], config: ManifestConfig): Manifest {
  const problems = [...config.problems, ...readings.flatMap((reading) => reading.problems)];
  const reserved = new Set(builtin.tools.map(({ name }) => name));
  const own = new Map<string, Defined>();
  const clashes = new Map<string, Problem>();
  for (const tool of readings.flatMap(({ tools }) => tools)) {
    const { name } = tool.entry;
    const rival = own.get(name);
    if (!rival && !reserved.has(name)) own.set(name, tool);
    else {
      const isForeign = tool.entry.binding.kind === "mcp";
      const message = `${name} is defined twice: in ${placeOf(tool)} and ${rival ? `in ${placeOf(rival)}` : "among the built-in tools"}.`;
      const problem: Problem = {
        file: tool.file,
        line: tool.line,
        message,
        fix: rival ? "Rename one." : isForeign ? "To call it, give its server another name." : "Rename yours.",
        severity: isForeign && !rival ? "warning" : "error",
      };
      problems.push(problem);
      if (rival) clashes.set(name, problem);
    }
  }
  const unique = [...own.values()].map(({ entry }) => entry).filter(({ name }) => !clashes.has(name));
  const tools = [...builtin.tools, ...unique.sort((a, b) => byCodePoint(a.name, b.name))];

  const { includeNames = [], excludeNames = [], includeCategories = [], excludeCategories = [] } = config.core;
  const named: [string, string[], string[]][] = [
    ["tool", [...includeNames, ...excludeNames], [...reserved, ...own.keys()]],
    ["category", [...includeCategories, ...excludeCategories], tools.map(({ category }) => category)],
  ];
  for (const [what, wanted, known] of named) {
    for (const name of wanted.filter((candidate) => !known.includes(candidate))) {
      const fix = didYouMean(name, new Set(known)).trim() || "Take it out, or mend the file that defines it.";
      problems.push({
        file: CONFIG_FILE,
        message: `The core rules name "${name}", which is no working ${what}.`,
        fix,
        severity: "warning",
      });
    }
  }
  return {
    tools,
    core: tools.filter((tool) => isCore(tool, config.core, builtin.core.includes(tool.name))),
    problems,
    clashes,
    servers: readings.flatMap(({ server }) => server ?? []),
  };
}
