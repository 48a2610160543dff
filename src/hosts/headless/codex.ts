import type { Writable } from "node:stream";
import { tryParseJson } from "../../base/formats/json.js";
import { splitMessages } from "../../base/formats/json-lines.js";
import { packageVersion } from "../../base/package.js";
import { RUN_VARIABLE } from "../../base/process/environment.js";
import { runProcess } from "../../base/process/process.js";
import { MIB } from "../../base/text.js";
import { userSettings, whyUntrusted } from "./codex-trust.js";
import { at, flagAgainstHooks, type Headless, type HostEvent, numberAt, textOf } from "./headless.js";

const BYPASS = "--dangerously-bypass-hook-trust";

const asFlags = (settings: Record<string, string>) =>
  Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${JSON.stringify(value)}`]);

/** The shell's own words around a command, and the line that toolcrib's hook has put before it. */
const WRAPPING = /^\S+ -l?c ["']?.* sandboxed \S+; exit\n(.*?)["']?$/s;

function eventsOfItem(item: unknown, isOver: boolean): HostEvent[] | undefined {
  const isError = at(item, "status") === "failed" || at(item, "status") === "declined";
  const step = (name: string, input: unknown, output: unknown): HostEvent[] => [
    isOver ? { kind: "result", text: textOf(output), isError } : { kind: "tool", name, input },
  ];
  switch (at(item, "type")) {
    case "agent_message":
      return isOver ? [{ kind: "said", text: textOf(item) }] : [];
    case "command_execution":
      return step("shell", String(at(item, "command")).replace(WRAPPING, "$1"), at(item, "aggregated_output"));
    case "file_change":
      return step("apply_patch", at(item, "changes"), "");
    case "mcp_tool_call":
      return step(
        `${at(item, "server")}.${at(item, "tool")}`,
        at(item, "arguments"),
        at(item, "error") ?? at(item, "result"),
      );
    case "web_search":
      return step("web_search", at(item, "query"), "");
    case "error":
      return [{ kind: "note", text: textOf(item) }];
    case "reasoning":
    case "todo_list":
      return [{ kind: "thinking" }];
    default:
      return undefined;
  }
}

const LISTING_TIMEOUT_MS = 15_000;

/** The hooks that Codex finds in a folder. Undefined if it does not say. */
async function listHooks(
  argv: string[],
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<unknown[] | undefined> {
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "toolcrib", version: packageVersion() } } },
    { method: "initialized" },
    { id: 2, method: "hooks/list", params: { cwds: [cwd] } },
  ];
  const answered = new AbortController();
  const timer = setTimeout(() => answered.abort(), LISTING_TIMEOUT_MS);
  let hooks: unknown;
  const consume = splitMessages(MIB, (line) => {
    const reply = tryParseJson(line);
    if (at(reply, "id") !== 2) return;
    hooks = at([at(reply, "result", "data")].flat()[0], "hooks");
    answered.abort();
  });
  const stdin = (input: Writable) =>
    void input.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(""));
  await runProcess([...argv, "app-server"], { cwd, env, stdin, consume, signal: answered.signal }).finally(() =>
    clearTimeout(timer),
  );
  return Array.isArray(hooks) ? hooks : undefined;
}

export const headless: Headless = {
  command: ({ task, session, wiring, own }) => ({
    args: [
      "exec",
      "--json",
      ...wiring,
      ...asFlags({
        // toolcrib's sandbox cannot start inside Codex's own.
        sandbox_mode: "danger-full-access",
        // That mode would also turn on live search, and stop all questions in a session that a person takes over.
        approval_policy: "on-request",
        ...(!/^\s*web_search\s*=/m.test(userSettings()) && { web_search: "cached" }),
        "mcp_servers.toolcrib.default_tools_approval_mode": "approve",
        [`mcp_servers.toolcrib.env.${RUN_VARIABLE}`]: task,
      }),
      // A run cannot do without toolcrib's tools, however slowly they start.
      ...["-c", "mcp_servers.toolcrib.required=true"],
      ...own,
      ...(session ? ["resume", session] : []),
      "-",
    ],
  }),
  routine:
    /^(WARNING: This thread is configured to ask|- To (review requests|change the thread|disable approval)|`--dangerously-bypass-hook-trust` is enabled)/,
  read(line) {
    if (line.type === "item.started" || line.type === "item.completed")
      return eventsOfItem(line.item, line.type === "item.completed");
    const total = {
      inputTokens: numberAt(line, "usage", "input_tokens"),
      outputTokens: numberAt(line, "usage", "output_tokens"),
    };
    if (line.type === "turn.completed") return [{ kind: "usage", total }, { kind: "done" }];
    if (line.type === "turn.failed") return [{ kind: "failed", text: textOf(line.error) }];
    if (line.type === "error") return [{ kind: "note", text: textOf(line) }];
    return ["thread.started", "turn.started", "item.updated"].includes(String(line.type)) ? [] : undefined;
  },
  // The session remembers that Codex's own sandbox was off. At a terminal, toolcrib's no longer takes its place.
  takeOver: (session, own) => [
    ...asFlags({ sandbox_mode: "workspace-write" }),
    ...(own[0] === "exec" ? ["exec", "resume", session, ...own.slice(1)] : ["resume", session, ...own]),
  ],
  async askAboutHooks(program, { wiring, own }, place) {
    const settings = own.flatMap((word, index) =>
      ["-c", "--config"].includes(word) ? own.slice(index, index + 2) : [],
    );
    const hooks = await listHooks([program, ...wiring, ...settings], place);
    const runs = (hook: unknown) =>
      at(hook, "enabled") === true &&
      (own.includes(BYPASS) || ["trusted", "managed"].includes(String(at(hook, "trustStatus"))));
    const isRun = (event: string) =>
      hooks?.some((hook) => String(at(hook, "command")).endsWith(`toolcrib hook codex ${event}`) && runs(hook));
    return !hooks || ["PreToolUse", "UserPromptSubmit"].every(isRun)
      ? undefined
      : "It does not list them as trusted and turned on. Start codex in the main checkout, and trust the project and its hooks.";
  },
  whyUnguarded(own, main) {
    if (
      /^\s*(features\.)?(codex_)?hooks\s*=\s*false/m.test(userSettings()) ||
      /--disable[= ](codex_)?hooks|hooks=false/.test(own.join(" "))
    )
      return { why: "its feature `hooks` is off", fix: "Turn that on." };
    return flagAgainstHooks(own, ["--ignore-user-config"]) ?? (own.includes(BYPASS) ? undefined : whyUntrusted(main));
  },
};
