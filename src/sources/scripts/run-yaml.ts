import { isObject, type JsonObject, parseKeepingDigits } from "../../base/formats/json.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { defaultsOf, flatten, propertiesOf } from "../../catalog/schema/json-schema.js";
import { bindCommand } from "../command.js";
import type { Invocation } from "../source.js";
import { expandTemplate } from "./argument-template.js";
import type { ScriptBinding } from "./bindings.js";

/**
 * Binds a YAML tool. The input fills the arguments and is also sent on stdin. A JSON object on stdout is the result.
 */
export function bindScript({ inputSchema, binding: { run } }: ToolEntry<ScriptBinding>, given: JsonObject): Invocation {
  const flat = flatten(inputSchema, inputSchema);
  const input = { ...defaultsOf(flat), ...given };
  const command = bindCommand(expandTemplate(run, input, Object.keys(propertiesOf(flat))), JSON.stringify(input));
  return {
    ...command,
    async run(context) {
      const output = await command.run(context);
      const text = isObject(output) ? String(output.text).trim() : "";
      return (text.startsWith("{") && parseKeepingDigits(text)) || output;
    },
  };
}
