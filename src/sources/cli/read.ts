import type { Problem } from "../../base/formats/typed-file.js";
import { declaredTools } from "../../catalog/discovery/discover.js";
import { ARGUMENTS_INPUT, DEFAULT_TIMEOUT_SECONDS, type ToolEntry } from "../../catalog/entry.js";
import { propertiesOf } from "../../catalog/schema/json-schema.js";
import { type Reading, stampsOf } from "../readings.js";

const INPUT = {
  ...ARGUMENTS_INPUT,
  properties: { ...propertiesOf(ARGUMENTS_INPUT), sandbox: { type: "boolean", description: "As in shell.run." } },
};

/** Every CLI that is declared, installed or not: the manifest says nothing about this machine. */
export async function readCliTools(root: string, file: string): Promise<Reading> {
  const stamps = stampsOf(root, [file]);
  const problems: Problem[] = [];
  const tools = (await declaredTools(root, problems, { file })).map(
    ({ id, command, name, description, whenToUse, instructions, readOnly, env, line }) => {
      const when = whenToUse.trim();
      const notes = [when && `When to use:\n${when}`, instructions.trim()].filter(Boolean).join("\n\n");
      const entry: ToolEntry = {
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
  return { tools, problems, stamps };
}
