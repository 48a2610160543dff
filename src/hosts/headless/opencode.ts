import { sandboxedCommand } from "../sandboxed-command.js";
import { at, flagAgainstHooks, type Headless, numberAt, textOf } from "./headless.js";

/**
 * Without the hook, no command would run. A question would end the run, so what it would ask about other folders is refused
 * instead. The last rule that matches wins.
 */
const permissions = () => ({
  bash: { "*": "deny", [`${sandboxedCommand()} *`]: "allow" },
  edit: { "*": "allow" },
  external_directory: { "*": "deny" },
});

export const headless: Headless = {
  command: ({ session, wiring, own }) => ({
    args: ["run", "--format=json", ...(session ? [`--session=${session}`] : []), ...wiring, ...own],
    env: {
      OPENCODE_PERMISSION: JSON.stringify(permissions()),
    },
  }),
  read({ type, part, error }) {
    const state = at(part, "state");
    const tokens = (...keys: string[]) => numberAt(part, "tokens", ...keys) ?? 0;
    switch (type) {
      case "step_start":
      case "reasoning":
        return [{ kind: "thinking" }];
      case "text":
        return [{ kind: "said", text: textOf(part) }];
      case "tool_use":
        return [
          {
            kind: "tool",
            name: String(at(part, "tool")),
            input: at(state, "metadata", "original") ?? at(state, "input"),
          },
          {
            kind: "result",
            text: textOf(at(state, "output") ?? at(state, "error")),
            isError: at(state, "status") === "error",
          },
        ];
      case "step_finish": {
        const added = {
          inputTokens: tokens("input") + tokens("cache", "read") + tokens("cache", "write"),
          outputTokens: tokens("output"),
          costUsd: numberAt(part, "cost"),
        };
        return [{ kind: "usage", added }, ...(at(part, "reason") === "tool-calls" ? [] : [{ kind: "done" as const }])];
      }
      case "error":
        return [{ kind: "failed", text: textOf(error) || String(at(error, "name")) }];
      default:
        return undefined;
    }
  },
  takeOver: (session, own) => [...own, `--session=${session}`],
  whyUnguarded(own) {
    const variable = ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"].find((name) =>
      /^(1|true)$/i.test(process.env[name] ?? ""),
    );
    return variable ? { why: `${variable} is set`, fix: "Unset it." } : flagAgainstHooks(own, ["--pure", "--attach"]);
  },
};
