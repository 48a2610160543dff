import type { Problem } from "../base/formats/small-text.js";
import { didYouMean } from "../base/nearest.js";
import { byCodePoint } from "../base/text.js";
import type { Manifest } from "../catalog/catalog.js";
import type { BuiltinManifest, ToolEntry } from "../catalog/entry.js";
import { isCore, type ManifestConfig } from "./config.js";
import type { DefinedTool, ReadResult } from "./read-result.js";

const placeOf = ({ file, line }: DefinedTool) => (line ? `${file}:${line}` : file);

/**
 * Merges the sources' results into one manifest. A repository's tool can never replace a built-in tool of that name.
 */
export function assemble(builtin: BuiltinManifest, results: ReadResult[], config: ManifestConfig): Manifest {
  const problems = [...config.problems, ...results.flatMap((result) => result.problems)];
  const reserved = new Set(builtin.tools.map(({ name }) => name));
  const own = new Map<string, DefinedTool>();
  const clashes = new Map<string, Problem>();
  for (const result of results) {
    for (const tool of result.tools) {
      const { entry, file, line } = tool;
      const { name } = entry;
      const rival = own.get(name);
      const clashWith = (other: string) => `${name} is defined twice: in ${placeOf(tool)} and ${other}.`;
      if (rival) {
        const message = clashWith(`in ${placeOf(rival)}`);
        const problem: Problem = { file, line, message, fix: "Rename one.", severity: "error" };
        problems.push(problem);
        clashes.set(name, problem);
      } else if (reserved.has(name)) {
        const message = clashWith("among the built-in tools");
        const fix = result.server ? "To call it, give its server another name." : "Rename yours.";
        problems.push({ file, line, message, fix, severity: result.server ? "warning" : "error" });
      } else own.set(name, tool);
    }
  }
  const unique = [...own.values()].map(({ entry }) => entry).filter(({ name }) => !clashes.has(name));
  const tools = [...builtin.tools, ...unique.sort((a, b) => byCodePoint(a.name, b.name))];

  for (const { file, rules } of config.core) {
    const { includeNames = [], excludeNames = [], includeCategories = [], excludeCategories = [] } = rules;
    const named: [string, string[], string[]][] = [
      ["tool", [...includeNames, ...excludeNames], [...reserved, ...own.keys()]],
      ["category", [...includeCategories, ...excludeCategories], tools.map(({ category }) => category)],
    ];
    for (const [what, wanted, known] of named) {
      for (const name of wanted.filter((candidate) => !known.includes(candidate))) {
        const message = `The core rules name "${name}", which is no working ${what}.`;
        const fix = didYouMean(name, new Set(known)).trim() || "Take it out, or mend the file that defines it.";
        problems.push({ file, message, fix, severity: "warning" });
      }
    }
  }
  // Each file's rules adjust the set before it, so a person's own rules have the last word.
  const isShown = (tool: ToolEntry) =>
    config.core.reduce((shown, { rules }) => isCore(tool, rules, shown), builtin.core.includes(tool.name));
  return {
    tools,
    core: tools.filter(isShown),
    problems,
    clashes,
    servers: results.flatMap(({ server }) =>
      server ? { ...server, tools: server.tools.filter(({ name }) => own.has(name) && !clashes.has(name)) } : [],
    ),
    needsTrust: results.some(({ needsTrust }) => needsTrust),
  };
}
