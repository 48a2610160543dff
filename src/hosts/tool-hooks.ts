import { isObject, type JsonObject } from "../base/formats/json.js";

/** When a hook runs. "permission" is just before the host asks its user, "stop" is the end of a turn, and "said" may be. */
export type Moment = "before" | "after" | "failed" | "permission" | "prompt" | "said" | "stop" | "end" | "worktree";

/** The built-in tool that one of a host's tools is like, and the host's name for each of that tool's fields. */
export interface Twin {
  tool: "shell.run" | "fs.read" | "fs.write" | "fs.edit" | "fs.patch";
  fields: Record<string, string>;
}

/** What a host tells a hook. All but `session` is absent at some moments. */
export interface HookInput {
  session: unknown;
  cwd: unknown;
  tool?: unknown;
  args?: unknown;
  callId?: unknown;
  /** What the tool has answered, in any shape. */
  result?: unknown;
}

/** What a hook answers before a tool runs. Without a decision, the host decides as it would without toolcrib. */
export interface Opinion {
  decision?: "allow" | "ask" | "deny";
  reason?: string;
  /** Arguments to run the tool with, in place of the model's. */
  args?: JsonObject;
}

/** How a host's hooks around its own tools are spoken to. */
export interface ToolHooks {
  /** The host's names of its events. */
  events: Record<string, Moment>;
  tools: Record<string, Twin>;
  /** Whether the host can show a hook's question to its user, and denies the call if there is none. */
  canAsk: boolean;
  /** Whether the host asks its user about every path in a command that is outside the project. */
  asksAboutPaths?: boolean;
  /** What differs while the host runs unattended. */
  inRun?: {
    /** The host is told to allow only the command that starts the sandbox, so a rewritten command must be no more than that. */
    allowsOnlySandboxed?: true;
    /** Tools that the host's unattended mode stops asking about, though it should not. */
    opened?: RegExp;
  };
  read(input: JsonObject): HookInput;
  /** The exit code in a tool's result, if the host gives one. */
  exitCodeIn(result: unknown): number | undefined;
  answer(opinion: Opinion): JsonObject;
  /** The answer that puts `text` before the model, and at the end of a turn makes it go on. Undefined where the host has none. */
  tell(moment: Moment, text: string, input: JsonObject): JsonObject | undefined;
  /** The answer at "permission" that skips the host's prompt. */
  permit?: JsonObject;
  /** The variable in which the host names the folder that its session was started in. */
  projectVariable?: string;
  /** Whether another host is running these hooks, and will run its own too. */
  isDuplicate?(root: string): boolean;
  /** Why the host would skip these hooks, as far as its own files show. `main` is the main checkout. */
  whySkipped?(main: string): { why: string; fix: string } | undefined;
}

/** How long a host waits for a hook. It then runs the tool, so a hook answers well before. */
export const HOOK_TIMEOUT_SECONDS = 60;

/**
 * The shell command of such a hook. Some hosts deny every tool if a hook's program is missing, so it succeeds silently then.
 * With `exec`, the hook's parent is the host itself.
 */
export const toolHookCommand = (host: string, event: string): string =>
  `[ -z "$(command -v toolcrib)" ] || [ "$TOOLCRIB_HOOKS" = off ] || exec toolcrib hook ${host} ${event}`;

/** The input of a hook in Claude Code's format, which Codex and Gemini CLI also use. */
export const readClaudeInput = (input: JsonObject): HookInput => ({
  session: input.session_id,
  cwd: input.cwd,
  tool: input.tool_name,
  args: input.tool_input,
  callId: input.tool_use_id,
  result: input.tool_response ?? input.error,
});

export const nested = (hookEventName: string, fields: JsonObject): JsonObject => ({
  hookSpecificOutput: { hookEventName, ...fields },
});

/** Tells the model something in Claude Code's format, which Codex and Gemini CLI also use. A subagent is told nothing. */
export const tellAsClaude =
  (events: Partial<Record<Moment, string>>): ToolHooks["tell"] =>
  (moment, text, input) => {
    const event = events[moment];
    if (input.agent_id) return undefined;
    return moment === "stop"
      ? { decision: "block", reason: text }
      : event
        ? nested(event, { additionalContext: text })
        : undefined;
  };

export const permitAsClaude = nested("PermissionRequest", { decision: { behavior: "allow" } });

/** The number that `pattern` finds last in a result's text, or in its field `field`. */
export function numberIn(result: unknown, field: string, pattern: RegExp): number | undefined {
  const found = [...String(isObject(result) ? result[field] : result).matchAll(pattern)].at(-1);
  return found && Number(found[1]);
}
