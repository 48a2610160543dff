import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { withTempFolder } from "../../base/files/temp-folder.js";
import type { Repository } from "../../base/git/repository.js";
import { inShell, runProcess } from "../../base/process/process.js";
import { stateFolder } from "../../base/state-folders.js";
import { clip } from "../../base/text.js";
import type { Host } from "../../hosts/host.js";
import { type ToolHooks, toolHookCommand } from "../../hosts/tool-hooks.js";
import { openPortal } from "../../portal/portal.js";
import { Session } from "../../tasks/agents/sessions.js";
import { recentUnknownInput } from "../hook/unknown-input.js";
import { type Finding, fault, REINSTALL, warning } from "./finding.js";

const HOOK_TIMEOUT_MS = 20_000;
/** A host's hook runs before each of its calls to toolcrib. If the last is this much older than the last call, they were skipped. */
const MAX_GAP_MS = 3_600_000;

/** Has the hook before a tool decide a command that it must refuse. It runs in an empty folder, so that it leaves no trace here. */
async function tryHook({ id, title }: Host, hooks: ToolHooks, ownCommand: string[] | undefined): Promise<Finding[]> {
  const event = Object.keys(hooks.events).find((name) => hooks.events[name] === "before") ?? "";
  const tool = Object.keys(hooks.tools).find((name) => hooks.tools[name]?.tool === "shell.run");
  const args = { command: "toolcrib approve" };
  // Each host's names for these two fields.
  const stdin = JSON.stringify({ tool_name: tool, toolName: tool, tool, tool_input: args, toolArgs: args, args });
  const { stdout, stderr } = await withTempFolder("doctor", (folder) => {
    const cwd = join(folder, "empty");
    mkdirSync(cwd);
    const argv = ownCommand ? [...ownCommand, "hook", id, event] : inShell(toolHookCommand(id, event), cwd);
    const env = { XDG_STATE_HOME: folder, TOOLCRIB_HOOKS: "", [hooks.projectVariable ?? "PWD"]: cwd };
    return runProcess(argv, { cwd, env, stdin, signal: AbortSignal.timeout(HOOK_TIMEOUT_MS) });
  });
  if (stdout.text.includes("only a person")) return [];
  const output = clip((stderr.text || stdout.text).trim(), 300) || "no output";
  return [fault(title, `Its hook did not refuse a command that only a person may run: ${output}`, REINSTALL)];
}

/** When the host last called toolcrib over MCP. */
async function lastCallOf({ id }: Host, { root }: Repository): Promise<number> {
  const portal = openPortal(root);
  const traces = await portal.store.traces
    .list({ limit: 500 })
    .catch(() => [])
    .finally(() => portal.close());
  return traces.find(({ caller }) => caller.startsWith("mcp:") && caller.toLowerCase().includes(id))?.startedAt ?? 0;
}

/** Checks that the hooks around a wired host's own tools work, and that the host runs them. */
export async function checkToolHooks(
  host: Host,
  repository: Repository,
  ownCommand: string[] | undefined,
): Promise<Finding[]> {
  const { id, title, toolHooks: hooks } = host;
  if (!hooks) return [];
  const findings = await tryHook(host, hooks, ownCommand);
  const folder = stateFolder(repository);
  const unknown = recentUnknownInput(folder, id);
  if (unknown)
    findings.push(
      warning(
        title,
        `Its hook did not understand ${unknown}, and let that pass.`,
        "Update toolcrib, and report this if it lasts.",
      ),
    );
  if (process.env.TOOLCRIB_HOOKS === "off")
    findings.push(
      warning(title, "TOOLCRIB_HOOKS is off here, so its own tools pass no policy.", "Unset that variable."),
    );
  const lastHook = Math.max(
    0,
    ...Session.all(folder).flatMap(({ lastState }) => (lastState?.host === id ? lastState.at : [])),
  );
  const known = lastHook === 0 ? hooks.whySkipped?.(repository.main) : undefined;
  const lastCall = known ? 0 : await lastCallOf(host, repository);
  const skipped =
    known ??
    (lastCall > lastHook + MAX_GAP_MS && {
      why: "it has called toolcrib without running one",
      fix: `Restart it at the repository's root. ${host.next}`,
    });
  if (skipped)
    findings.push(
      warning(title, `It skips toolcrib's hooks: ${skipped.why}. Its own tools then pass no policy.`, skipped.fix),
    );
  return findings;
}
