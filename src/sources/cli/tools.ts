import { fingerprintsOf, type Problem } from "../../base/formats/small-text.js";
import { expandHome } from "../../base/process/which.js";
import { DEFAULT_TOOLS } from "../../catalog/discovery/defaults.js";
import { declaredTools } from "../../catalog/discovery/discover.js";
import { ARGUMENTS_INPUT, DEFAULT_TIMEOUT_SECONDS, type ToolEntry } from "../../catalog/entry.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import { withSandboxFields } from "../../policy/sandbox/request.js";
import { bindCommand } from "../command.js";
import type { ReadResult } from "../read-result.js";
import type { LoadedTool } from "../source.js";

export type CliBinding = { kind: "cli"; command: string; readOnly?: string[]; env?: string[] };

const INPUT = withSandboxFields(ARGUMENTS_INPUT);

/** Reads every declared CLI, installed or not, because a manifest must not depend on the machine. */
export async function readCliTools(root: string, file: string): Promise<ReadResult> {
  const fingerprints = fingerprintsOf(root, [file]);
  const problems: Problem[] = [];
  const tools = (await declaredTools(root, problems, { file })).map(
    ({ id, command, name, description, whenToUse, instructions, readOnly, env, line }) => {
      const when = whenToUse.trim();
      const notes = [when && `When to use:\n${when}`, instructions.trim()].filter(Boolean).join("\n\n");
      const entry: ToolEntry<CliBinding> = {
        name: `cli.${id}`,
        category: "cli",
        description: `Run ${command}${name === command ? "" : ` (${name})`}. ${description.trim()}`.trim(),
        inputSchema: INPUT,
        effect: "execute",
        binding: { kind: "cli", command, ...(readOnly.length > 0 && { readOnly }), ...(env.length > 0 && { env }) },
        timeout: DEFAULT_TIMEOUT_SECONDS,
        needs: { command: [command] },
        ...(notes && { notes }),
        ...(when && { keywords: when }),
      };
      return { entry, file, line };
    },
  );
  return { tools, problems, fingerprints };
}

/** The caller chooses a CLI's arguments, so policy assesses the call like any other command. */
export function loadCli({ command: program }: CliBinding): LoadedTool {
  const isDefault = DEFAULT_TOOLS.some(({ command }) => command === program);
  return {
    // Otherwise a command that is denied for `shell.run` could still be run through this tool.
    traits: { obeysCommandRulesOf: ["shell.run"] },
    sandboxFields: "declared",
    bind({ args }) {
      const words = listOf(args).map(String);
      return {
        ...bindCommand([expandHome(program), ...words]),
        footprint: async ({ root }) => ({
          command: {
            line: [program, ...words],
            cwd: root,
          },
          ...(!isDefault && { runs: "checkout" }),
        }),
      };
    },
  };
}
