import type { Problem } from "../base/formats/typed-file.js";
import { didYouMean } from "../base/nearest.js";
import { byCodePoint } from "../base/text.js";
import type { Manifest } from "../catalog/catalog.js";
import type { BuiltinManifest } from "../catalog/entry.js";
import { isCore, type ManifestConfig } from "./config.js";
import { CONFIG_FILE } from "./manifest-files.js";
import type { Defined, Reading } from "./readings.js";

const placeOf = ({ file, line }: Defined) => (line ? `${file}:${line}` : file);

/** Joins what the sources gave. A built-in tool keeps its name, so that no repository can stand in for one. */
export function assemble(builtin: BuiltinManifest, readings: Reading[], config: ManifestConfig): Manifest {
  const problems = [...config.problems, ...readings.flatMap((reading) => reading.problems)];
  const reserved = new Set(builtin.tools.map(({ name }) => name));
  const own = new Map<string, Defined>();
  const clashes = new Map<string, Problem>();
  for (const { tool, isForeign } of readings.flatMap(({ tools, server }) =>
    tools.map((tool) => ({ tool, isForeign: server !== undefined })),
  )) {
    const { name } = tool.entry;
    const rival = own.get(name);
    if (!rival && !reserved.has(name)) own.set(name, tool);
    else {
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
    servers: readings.flatMap(({ server }) =>
      server ? { ...server, tools: server.tools.filter(({ name }) => own.has(name) && !clashes.has(name)) } : [],
    ),
    needsTrust: readings.some(({ needsTrust }) => needsTrust),
  };
}
