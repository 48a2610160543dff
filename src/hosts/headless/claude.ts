import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type JsonObject, tryParseJson } from "../../base/formats/json.js";
import {
  at,
  flagAgainstHooks,
  type Headless,
  type HostEvent,
  numberAt,
  settingAgainstHooks,
  textOf,
} from "./headless.js";

function eventsOfBlock(block: unknown, isOwnWords: boolean): HostEvent[] {
  const type = at(block, "type");
  if (type === "tool_use") return [{ kind: "tool", name: String(at(block, "name")), input: at(block, "input") }];
  if (type === "tool_result") return [{ kind: "result", text: textOf(block), isError: at(block, "is_error") === true }];
  return type === "text" && isOwnWords ? [{ kind: "said", text: textOf(block) }] : [];
}

function eventsOfResult(line: JsonObject): HostEvent[] {
  const inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"].map(
    (name) => numberAt(line, "usage", name) ?? 0,
  );
  const added = {
    inputTokens: inputs.reduce((sum, count) => sum + count),
    outputTokens: numberAt(line, "usage", "output_tokens"),
  };
  const text = textOf(line.result) || textOf(line.errors) || String(line.subtype);
  return [
    { kind: "usage", added, total: { costUsd: numberAt(line, "total_cost_usd") } },
    line.is_error ? { kind: "failed", text } : { kind: "done" },
  ];
}

/** The values of `--settings`, each of which is JSON or names a file. */
const settingsIn = (own: string[]) =>
  own.flatMap((word, index) => (word === "--settings" ? own[index + 1] : /^--settings=(.*)/s.exec(word)?.[1]) ?? []);

export const headless: Headless = {
  // The hook allows each command and edit, so without the hook none would run.
  command: ({ session, wiring, own }) => ({
    args: [
      "--print",
      "--output-format=stream-json",
      "--verbose",
      "--allowedTools=mcp__toolcrib",
      ...(session ? [`--resume=${session}`] : []),
      ...wiring,
      ...own,
    ],
  }),
  read(line) {
    const blocks = [at(line, "message", "content")].flat();
    // The host words its own errors, such as a missing login, as a message of the model's.
    if (line.type === "assistant" && line.error) return [{ kind: "note", text: textOf(blocks) }];
    if (line.type === "assistant" || line.type === "user")
      return blocks.flatMap((block) => eventsOfBlock(block, line.type === "assistant" && !line.parent_tool_use_id));
    if (line.type === "result") return eventsOfResult(line);
    if (line.subtype === "api_retry")
      return [
        { kind: "note", text: `It retries after ${line.error ?? "an error"} (${line.error_status ?? "no answer"}).` },
      ];
    return ["system", "rate_limit_event", "tool_progress", "stream_event"].includes(String(line.type)) ? [] : undefined;
  },
  takeOver: (session, own) => [`--resume=${session}`, ...own],
  whyUnguarded: (own, _main, root) =>
    flagAgainstHooks(own, ["--bare", "--safe-mode", "--setting-sources"]) ??
    (settingsIn(own).some((value) => at(tryParseJson(value), "disableAllHooks") === true)
      ? flagAgainstHooks(own, ["--settings"])
      : undefined) ??
    settingAgainstHooks(
      [
        join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
        join(root, ".claude/settings.json"),
        join(root, ".claude/settings.local.json"),
        ...settingsIn(own)
          .filter((value) => !value.trim().startsWith("{"))
          .map((file) => resolve(root, file)),
      ],
      ({ disableAllHooks }) => disableAllHooks === true,
    ),
};
