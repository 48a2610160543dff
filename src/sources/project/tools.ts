import { clip } from "../../base/text.js";
import { ARGUMENTS_INPUT, type ToolEntry } from "../../catalog/entry.js";
import { readProjectScripts } from "../../catalog/project-scripts/project-scripts.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import { withSandboxFields } from "../../policy/sandbox/request.js";
import { maskBroadly } from "../../policy/secrets/secrets.js";
import { scriptFootprint } from "../../tools/project-script.js";
import { bindCommand } from "../command.js";
import type { ReadResult } from "../read-result.js";
import type { LoadedTool } from "../source.js";

const TIMEOUT_SECONDS = 900;

export type ProjectBinding = { kind: "project"; file: string; run: string[] };

export function readProjectTools(root: string): ReadResult {
  const { scripts, problems, fingerprints } = readProjectScripts(root);
  const tools = scripts.map(({ tool, name, about, runner, file, line, kind, run }) => {
    const entry: ToolEntry<ProjectBinding> = {
      name: tool,
      category: "run",
      description: `Run the ${kind} ${name}${about ? `: ${clip(maskBroadly(about, "", []), 200)}` : "."}`,
      inputSchema: withSandboxFields(ARGUMENTS_INPUT),
      effect: "write",
      binding: { kind: "project", file, run },
      timeout: TIMEOUT_SECONDS,
      needs: { command: [runner] },
    };
    return { entry, file, line };
  });
  return { tools, problems, fingerprints };
}

export const loadProjectScript = (binding: ProjectBinding): LoadedTool => ({
  sandboxFields: "declared",
  bind({ args }) {
    const words = listOf(args).map(String);
    return {
      ...bindCommand([...binding.run, ...words]),
      footprint: async ({ root }) => scriptFootprint(binding, words, root),
    };
  },
});
