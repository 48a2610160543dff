/** The two MCP tools that a host sees. The handshake loads this file, so it imports nothing, to start fast. */

const taskSession = { type: "string", description: 'A task\'s id, or "none" for the main checkout.' };

export const GET_STEERING = {
  name: "get_steering",
  description: "Call this first. Returns this repository's operating rules and state, and the tools that `call` runs.",
  inputSchema: { type: "object" as const, properties: { taskSession }, additionalProperties: false },
  annotations: { readOnlyHint: true },
};

export const CALL = {
  name: "call",
  description:
    'Run one of this repository\'s tools (files, shell, git and more), such as {"tool":"fs.read","input":{"path":"README.md"}}. ' +
    "get_steering lists the main ones, and tools.search {query} finds the rest.",
  inputSchema: {
    type: "object" as const,
    properties: {
      tool: { type: "string", description: "The tool's name." },
      input: { type: "object", description: "The tool's own fields.", additionalProperties: true },
      taskSession,
      timeout: { type: "number", description: "In seconds; usually 120, at most 3600." },
      dryRun: { type: "boolean", description: "Preview it, and change nothing." },
      requestId: {
        type: "string",
        description: "A repeat with this id returns the first result instead of running again.",
      },
    },
    required: ["tool"],
    additionalProperties: false,
  },
};

export const INSTRUCTIONS =
  "Call get_steering before you work in this repository, and follow it. Run its tools with call.";
