import type { ToolEntry } from "../catalog/entry.js";
import { builtinSource } from "./builtin.js";
import { cliSource } from "./cli/source.js";
import { mcpSource } from "./mcp/source.js";
import { projectSource } from "./project/source.js";
import { scriptsSource } from "./scripts/source.js";
import type { Runner, Source } from "./source.js";

/** Every kind of source. The start of a portal loads these descriptors, so each imports its code only when needed. */
export const SOURCES: Source[] = [builtinSource, scriptsSource, cliSource, projectSource, mcpSource];

const RUNNERS = new Map(SOURCES.flatMap(({ runners }) => Object.entries(runners)));

export function runnerOf({ name, binding }: ToolEntry): Runner {
  const runner = RUNNERS.get(binding.kind);
  if (!runner) throw new Error(`No source runs ${name}, whose binding is of the kind "${binding.kind}".`);
  return runner;
}
