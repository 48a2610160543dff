import type { Runner, Source, SourceConfig } from "../source.js";
import type { ServerConfig } from "./server-config.js";
import type { ServerBinding } from "./server-record.js";

const runner: Runner<ServerBinding> = {
  origin: ({ server }) => `the MCP server ${server}`,
  lacks: ({ binding }, context) => context.servers.lacks(binding.server, context),
  async load(entry) {
    const { bindServerTool } = await import("./run.js");
    // A schema that lists no fields may take any, so none is taken out of its input.
    return {
      sandboxFields: entry.inputSchema.properties ? "added" : undefined,
      bind: (input) => bindServerTool(entry, input),
    };
  },
};

/** Another MCP server. Its tools are named `SERVER.TOOL`. */
export const mcpSource: Source<ServerConfig & SourceConfig> = {
  kind: "mcp",
  keys: async () => (await import("./server-config.js")).SERVER_KEYS,
  configure: async (item, earlier, root) => (await import("./server-config.js")).readServerItem(item, earlier, root),
  async variables({ command = "", args = [], url = "", env = {}, headers = {} }) {
    const { variablesIn } = await import("../placeholders.js");
    const templates = [command, url, ...args, ...Object.values(env), ...Object.values(headers)];
    return templates.flatMap(variablesIn).filter((name) => name !== "HOME" && name !== "PATH");
  },
  read: async (config, context) => [(await import("./read.js")).readServerSource(config, context)],
  runners: { mcp: runner },
};
