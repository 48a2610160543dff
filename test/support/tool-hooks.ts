import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { toolcrib } from "./command.js";
import { withTasks } from "./tasks.js";

const asClaude = ({ session, cwd, id, tool, args, result }) => ({
  session_id: session,
  cwd,
  tool_use_id: id,
  tool_name: tool,
  tool_input: args,
  tool_response: result,
});
const fromClaude = ({ hookSpecificOutput: output = {} }) => ({
  decision: output.permissionDecision,
  reason: output.permissionDecisionReason,
  args: output.updatedInput,
});

/** What each host sends to its hooks and reads from them. test/hosts has the real hosts do the same. */
export const FORMATS = {
  claude: {
    events: { before: "PreToolUse", after: "PostToolUse", prompt: "UserPromptSubmit", stop: "Stop", end: "SessionEnd" },
    input: asClaude,
    output: fromClaude,
    shell: (command) => ["Bash", { command }],
    write: (file_path, content) => ["Write", { file_path, content }],
    read: (file_path) => ["Read", { file_path }],
  },
  codex: {
    events: { before: "PreToolUse", after: "PostToolUse" },
    input: asClaude,
    output: fromClaude,
    shell: (command) => ["Bash", { command }],
    write: (path, text) => [
      "apply_patch",
      { command: `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch` },
    ],
  },
  gemini: {
    events: { before: "BeforeTool", after: "AfterTool" },
    input: (event) => asClaude({ ...event, id: undefined }),
    output: ({ decision, reason }) => ({ decision, reason }),
    shell: (command) => ["run_shell_command", { command }],
    write: (file_path, content) => ["write_file", { file_path, content }],
  },
  copilot: {
    events: { before: "preToolUse", after: "postToolUse" },
    input: ({ session, cwd, tool, args, result }) => ({
      sessionId: session,
      cwd,
      toolName: tool,
      toolArgs: args,
      toolResult: result,
    }),
    output: (output) => fromClaude({ hookSpecificOutput: output }),
    shell: (command) => ["bash", { command, description: String(Math.random()) }],
    write: (path, file_text) => ["create", { path, file_text }],
  },
  opencode: {
    events: { before: "tool.execute.before", after: "tool.execute.after" },
    input: ({ session, id, ...rest }) => ({ sessionID: session, callID: id, ...rest }),
    output: ({ deny }) => ({ decision: deny && "deny", reason: deny }),
    shell: (command) => ["bash", { command }],
    write: (filePath, content) => ["write", { filePath, content }],
  },
  cursor: {
    events: { before: "preToolUse", after: "postToolUse" },
    input: (event) => ({ ...asClaude({ ...event, session: undefined }), conversation_id: event.session }),
    output: (output) => ({ decision: output.permission, reason: output.agent_message }),
    shell: (command) => ["Shell", { command }],
    write: (file_path, content) => ["Write", { file_path, content }],
  },
};

let calls = 0;

/** Plays one session of a host in `cwd`, by running its hooks as it does. */
export function hostSession(host, cwd, { session = "one", env = {} } = {}) {
  const format = FORMATS[host];
  async function fire(moment, [tool, args] = [], more = {}) {
    const stdin = JSON.stringify(format.input({ session, cwd, tool, args, id: `call-${calls}`, ...more }));
    const ran = await toolcrib(cwd, ["hook", host, format.events[moment] ?? moment], { stdin, env });
    expect(ran).toMatchObject({ code: 0, stderr: "" });
    return JSON.parse(ran.stdout || "{}");
  }
  /** Asks the hook before a tool. Unless that denies or asks, does `work` and tells the hook after it. */
  async function use(tool, work = () => {}) {
    const id = `call-${++calls}`;
    const opinion = format.output(await fire("before", tool, { id }));
    if (!["deny", "ask"].includes(opinion.decision)) await fire("after", tool, { id, result: await work() });
    return opinion;
  }
  return {
    format,
    fire,
    use,
    /** Only has the command decided. */
    propose: (command) => use(format.shell(command)),
    run: (command) => use(format.shell(command), () => String(execFileSync("sh", ["-c", command], { cwd }))),
    write: (path, content = "new") => use(format.write(path, content)),
  };
}

export async function hooked(host, settings = "", files = {}) {
  const repository = await withTasks(settings, files);
  const json = async (...args) => JSON.parse((await repository.cli(...args, "--json")).stdout);
  return {
    ...repository,
    agent: hostSession(host, repository.root),
    traces: async () => (await repository.ok("trace.list", { limit: 100 })).traces.toReversed(),
    approvals: async () => (await json("approvals")).approvals,
    json,
  };
}

export const NO_OPINION = {};
export const refused = (words) => ({ decision: "deny", reason: expect.stringMatching(words) });
