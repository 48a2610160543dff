import type { JsonObject } from "../base/formats/json.js";
import type { ToolEntry } from "../catalog/entry.js";
import type { Invocation } from "./binding.js";
import { bindBuiltin } from "./builtin/source.js";

export async function bind(entry: ToolEntry, input: JsonObject): Promise<Invocation> {
  const { binding } = entry;
  switch (binding.kind) {
    case "builtin":
      return bindBuiltin(entry, input);
    case "script":
      return (await import("./command.js")).bindScript(entry, binding.run, input);
    case "project":
      return (await import("./command.js")).bindProjectScript(binding, input);
    case "cli":
      return (await import("./command.js")).bindCli(binding.command, input);
    case "mcp":
      return (await import("./mcp/run.js")).bindUpstream(entry, binding.server, input);
    case "module":
      return (await import("./scripts/run-module.js")).bindModule(entry, binding.file, input);
  }
}
