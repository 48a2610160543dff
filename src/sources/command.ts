import { isObject, type JsonObject, parseKeepingDigits } from "../base/formats/json.js";
import { showCommand } from "../base/process/process.js";
import { expandHome } from "../base/process/which.js";
import { DEFAULT_TOOLS } from "../catalog/discovery/defaults.js";
import type { ArgumentTemplate, Binding, ToolEntry } from "../catalog/entry.js";
import { flatten, listOf, propertiesOf } from "../catalog/schema/json-schema.js";
import { scriptFootprint } from "../tools/project-script.js";
import { runCommand } from "../tools/run-command.js";
import type { Invocation } from "./binding.js";
import { expandTemplate } from "./scripts/argument-template.js";

function bindCommand(argv: string[], stdin?: string): Invocation {
  return {
    footprint: async () => ({ runs: "declared" }),
    preview: async ({ root }) =>
      `In ${root}, run:\n${showCommand(argv)}${stdin && stdin !== "{}" ? `\nwith this on stdin:\n${stdin}` : ""}`,
    run: (context) => runCommand(argv, { cwd: context.root, stdin }, context),
  };
}

/** A CLI's arguments are the caller's, so it is judged like any command. */
export function bindCli(program: string, { args, sandbox }: JsonObject): Invocation {
  const line = [program, ...listOf(args).map(String)];
  const isDefault = DEFAULT_TOOLS.some(({ command }) => command === program);
  return {
    ...bindCommand([expandHome(program), ...line.slice(1)]),
    footprint: async ({ root }) => ({
      command: { line, cwd: root, sandbox: typeof sandbox === "boolean" ? sandbox : undefined },
      ...(!isDefault && { runs: "declared" }),
    }),
  };
}

export function bindProjectScript(binding: Extract<Binding, { kind: "project" }>, { args }: JsonObject): Invocation {
  const words = listOf(args).map(String);
  return {
    ...bindCommand([...binding.run, ...words]),
    footprint: async (context) => scriptFootprint(binding, words, context),
  };
}

/** A YAML tool. Its input fills the argument list and arrives on stdin; a JSON object on stdout is its data. */
export function bindScript({ inputSchema }: ToolEntry, run: ArgumentTemplate, given: JsonObject): Invocation {
  const fields = Object.entries(propertiesOf(flatten(inputSchema, inputSchema)));
  const defaults = fields.flatMap(([name, field]) =>
    isObject(field) && "default" in field ? [[name, field.default] as const] : [],
  );
  const input = { ...Object.fromEntries(defaults), ...given };
  const command = bindCommand(
    expandTemplate(
      run,
      input,
      fields.map(([name]) => name),
    ),
    JSON.stringify(input),
  );
  return {
    ...command,
    async run(context) {
      const output = await command.run(context);
      const text = isObject(output) ? String(output.text).trim() : "";
      return (text.startsWith("{") && parseKeepingDigits(text)) || output;
    },
  };
}
