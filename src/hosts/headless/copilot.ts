import { homedir } from "node:os";
import { join } from "node:path";
import { isObject } from "../../base/formats/json.js";
import { at, type Headless, numberAt, settingAgainstHooks, textOf } from "./headless.js";

const inHome = (name: string) => join(process.env.COPILOT_HOME || join(homedir(), ".copilot"), name);

export const headless: Headless = {
  // The hook allows each command and edit, so without the hook none would run.
  command: ({ session, wiring, own, file }) => ({
    args: [
      "--output-format=json",

      "--no-ask-user",
      "--allow-tool=toolcrib",
      `--usage-output-file=${file("usage.json")}`,
      ...(session ? [`--resume=${session}`] : []),
      ...wiring,
      ...own,
    ],
    // Each worktree is a new folder, in which it would load neither. Its flag for that does not go with a resumed session.
    env: { GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true", GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: "true" },
  }),
  read({ type, data, exitCode }) {
    if (type === "assistant.message")
      return textOf(data) && !at(data, "parentToolCallId")
        ? [{ kind: "said", text: textOf(data) }]
        : [{ kind: "thinking" }];
    if (type === "tool.execution_start")
      return [{ kind: "tool", name: String(at(data, "toolName")), input: at(data, "arguments") }];
    if (type === "tool.execution_complete")
      return [
        {
          kind: "result",
          text: textOf(at(data, "result") ?? at(data, "error")),
          isError: at(data, "success") === false,
        },
      ];
    if (type === "session.error") return [{ kind: "failed", text: textOf(data) }];
    if (type === "result") return exitCode === 0 ? [{ kind: "done" }] : [];
    // It reports much else about itself, each with a name such as "session.tools_updated".
    return /^\w+\.[\w.]+$/.test(String(type)) ? [] : undefined;
  },
  readUsage({ modelMetrics }) {
    const models = Object.values(isObject(modelMetrics) ? modelMetrics : {});
    const total = (name: string) =>
      models.reduce((sum: number, model) => sum + (numberAt(model, "usage", name) ?? 0), 0);
    return { inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
  },
  takeOver: (session, own) => [`--resume=${session}`, ...own],
  whyUnguarded: (_own, _main, root) =>
    settingAgainstHooks(
      [inHome("config.json"), inHome("settings.json"), join(root, ".github/copilot/settings.json")],
      ({ disableAllHooks }) => disableAllHooks === true,
    ),
};
