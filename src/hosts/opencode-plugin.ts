/** OpenCode has no hooks that run a command, so this plugin runs them. It must not fail where toolcrib is missing. */
export const PLUGIN = `// Written by \`toolcrib init\`. Tells the model which CLIs this machine has, and lets toolcrib see each tool call.
// It does nothing where toolcrib is not installed.
import { execFile } from "node:child_process";

export const Toolcrib = async ({ directory, client }) => {
  const options = { cwd: directory, timeout: 60000, shell: process.platform === "win32" };
  const run = (args, input) =>
    new Promise((resolve) => {
      const child = execFile("toolcrib", ["hook", "opencode", ...args], options, (error, stdout) => resolve(error ? "" : stdout));
      child.stdin.on("error", () => {}).end(input);
    }).catch(() => "");
  const sessions = new Set();
  const parents = new Map();
  // Commands as the model wrote them, before they were rewritten for the sandbox.
  const originals = new Map();
  const tell = async (event, input) => {
    if (process.env.TOOLCRIB_HOOKS === "off") return {};
    // A subagent has a session of its own. Its tools count as its parent's, so they stay in the parent's task.
    const parent = parents.get(input.sessionID);
    if (parent && !event.startsWith("tool.")) return {};
    if (parent) input = { ...input, sessionID: parent, isSubagent: true };
    sessions.add(input.sessionID);
    const answer = await run([event], JSON.stringify({ cwd: directory, isRun: process.argv.includes("run"), ...input }));
    return answer.startsWith("{") ? JSON.parse(answer) : {};
  };
  const text = await run([], "");
  return {
    "experimental.chat.system.transform": async (_input, output) => {
      if (text) output.system.push(text);
    },
    "tool.execute.before": async (input, { args }) => {
      const answer = await tell("tool.execute.before", { ...input, args });
      if (answer.deny) throw new Error(answer.deny);
      if (answer.args?.command) originals.set(input.callID, args.command);
      Object.assign(args, answer.args);
    },
    "tool.execute.after": async (input, output) => {
            if (originals.has(input.callID)) output.title = output.metadata.original = originals.get(input.callID);
      originals.delete(input.callID);
      const { text } = await tell("tool.execute.after", { ...input, result: output });
      if (text) output.output += "\\n\\n" + text;
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.find(({ type }) => type === "text");
      const { text } = prompt ? await tell("chat.message", { sessionID }) : {};
      if (text) prompt.text += "\\n\\n" + text;
    },
    // A message that is added before the turn ends keeps it going.
    "experimental.text.complete": async ({ sessionID: id }) => {
      const { text } = await tell("experimental.text.complete", { sessionID: id });
      if (text) await client.session.prompt({ path: { id }, body: { noReply: true, parts: [{ type: "text", text }] } });
    },
    event: async ({ event }) => {
      const { id: child, parentID } = (event.type === "session.created" && event.properties.info) || {};
      if (parentID) parents.set(child, parents.get(parentID) ?? parentID);
      if (!["session.idle", "permission.asked"].includes(event.type)) return;
      const id = event.properties.sessionID;
      const { text } = await tell(event.type, { sessionID: id });
      if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
    },
    dispose: async () => {
      for (const sessionID of [...sessions]) await tell("dispose", { sessionID });
    },
  };
};
`;
