import type { JsonObject } from "../../base/formats/json.js";
import { isObject, parseKeepingDigits } from "../../base/formats/json.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { flatten, propertiesOf } from "../../catalog/schema/json-schema.js";
import { bindCommand } from "../command.js";
import type { Invocation } from "../source.js";
import { expandTemplate } from "./argument-template.js";
import type { ScriptBinding } from "./bindings.js";

/** A YAML tool. Its input fills the argument list and arrives on stdin; a JSON object on stdout is its data. */
export function bindScript({ inputSchema, binding: { run } }: ToolEntry<ScriptBinding>, given: JsonObject): Invocation {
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
