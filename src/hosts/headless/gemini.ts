import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { sandboxedCommand } from "../sandboxed-command.js";
import { at, type Headless, numberAt, settingAgainstHooks, textOf } from "./headless.js";

/** Without the hook, no command would run. The priority is the lowest, so that the person's own rules win. */
const policy = () => `[[rule]]
toolName = "run_shell_command"
commandPrefix = ${JSON.stringify(sandboxedCommand())}
decision = "allow"
priority = 0

[[rule]]
toolName = ["write_file", "replace"]
decision = "allow"
priority = 0

[[rule]]
mcpName = "toolcrib"
toolName = "*"
decision = "allow"
priority = 0
`;

const inHome = (name: string) => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini", name);

export const headless: Headless = {
  command: ({ session, wiring, own, file }) => ({
    args: [
      "--output-format=stream-json",
      // A policy that is named takes the place of the person's own, so name those too.
      ...[file("policy.toml", policy()), inHome("policies")].filter(existsSync).map((path) => `--policy=${path}`),
      ...(session ? [`--resume=${session}`] : []),
      ...wiring,
      ...own,
    ],
    // Each worktree is a new folder, in which it would load no hooks.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
  }),
  routine:
    /^(Warning: (Basic terminal|256-color)|Ripgrep is not|WARNING: The following project-level hooks|These hooks will be|please review the project|- .*toolcrib hook gemini|Error executing tool)/,
  read(line) {
    const added = {
      inputTokens: numberAt(line, "stats", "input_tokens"),
      outputTokens: numberAt(line, "stats", "output_tokens"),
    };
    switch (line.type) {
      case "init":
        return [];
      case "message":
        return line.role === "assistant" ? [{ kind: "said", text: textOf(line), isPart: line.delta === true }] : [];
      case "tool_use":
        return [{ kind: "tool", name: String(line.tool_name), input: line.parameters }];
      case "tool_result":
        return [
          { kind: "result", text: textOf(line.output) || textOf(line.error), isError: line.status !== "success" },
        ];
      case "error":
        return [{ kind: "note", text: textOf(line) }];
      case "result":
        return [
          { kind: "usage", added },
          line.status === "success" ? { kind: "done" } : { kind: "failed", text: textOf(line.error) },
        ];
      default:
        return undefined;
    }
  },
  takeOver: (session, own) => [`--resume=${session}`, ...own],
  whyUnguarded: (_own, _main, root) =>
    settingAgainstHooks(
      [inHome("settings.json"), join(root, ".gemini/settings.json")],
      (settings) =>
        at(settings, "hooksConfig", "enabled") === false ||
        String(at(settings, "hooksConfig", "disabled")).includes("toolcrib"),
    ),
};
