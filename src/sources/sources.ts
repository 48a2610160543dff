import type { ToolEntry } from "../catalog/entry.js";
import { builtinSource } from "./builtin.js";
import { cliSource } from "./cli/source.js";
import { mcpSource } from "./mcp/source.js";
import { openapiSource } from "./openapi/source.js";
import { projectSource } from "./project/source.js";
import { scriptsSource } from "./scripts/source.js";
import type { Runner, Source } from "./source.js";

/** Every kind of source. A portal loads these at start-up, so each must import its own code only when it is needed. */
export const SOURCES: Source[] = [builtinSource, scriptsSource, cliSource, projectSource, mcpSource, openapiSource];

const RUNNERS = new Map(SOURCES.flatMap(({ runners }) => Object.entries(runners)));

export function runnerOf({ name, binding }: ToolEntry): Runner {
  const runner = RUNNERS.get(binding.kind);
  if (!runner) throw new Error(`No source runs ${name}, whose binding is of the kind "${binding.kind}".`);
  return runner;
}
