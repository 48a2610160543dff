import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, ToolError } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { RUN_VARIABLE } from "../../base/process/environment.js";
import { stateFolder } from "../../base/state-folders.js";
import { hostNamed } from "../../hosts/hosts.js";
import type { ToolHooks } from "../../hosts/tool-hooks.js";
import { closeCall, closeUnreported, openCallsOf, suspendCalls } from "../../tasks/agents/open-calls.js";
import { readCards } from "../../tasks/cards/read.js";
import { HOOKED_FILE, runFolder } from "../../tasks/runs/record.js";
import { callOf, type HookEvent, hashOf, keyOf, readEvent, repositoryOf, twinOf, WAY_OUT } from "./event.js";
import { messagesFor } from "./messages.js";
import { noteUnknownInput } from "./unknown-input.js";

/** toolcrib's own tool `call`, under each host's prefix. */
const OWN_CALL = /(^|[_:-])toolcrib[_:-]+call$|^MCP:call$/;
const OPENS_TASK = /\btask\.(start|resume|adopt)\b|\bcall\.wait\b/;

/** Puts the session in the task whose worktree it was started in. */
function enterOwnTask({ session, repository, stateFolder }: HookEvent): void {
  const own =
    repository.root === repository.main
      ? undefined
      : readCards(stateFolder).find(({ path }) => path === repository.root);
  if (own && !session.tasks.includes(own.id)) session.enter(own.id);
}

/** Puts the session in the tasks that it has just started or resumed through `call`. */
function enterOpenedTasks({ session, args, result, stateFolder }: HookEvent): void {
  if (!OPENS_TASK.test(JSON.stringify(args) ?? "")) return;
  // Such a reply has the task's id and its worktree side by side. Hosts wrap it in different ways, and may escape it.
  const reply = JSON.stringify(result) ?? "";
  const named = [...reply.matchAll(/data\\*":\{\\*"taskSession\\*":\\*"(tsk_\w+)/g)].map(([, id]) => id);
  for (const { id } of readCards(stateFolder)) if (named.includes(id)) session.enter(id);
}

async function after(event: HookEvent): Promise<void> {
  const { session, stateFolder, hooks, tool, result, moment } = event;
  const isOwn = OWN_CALL.test(String(tool));
  const approvalId = isOwn
    ? /approval_required\\*",\\*"data\\*":\{\\*"approvalId\\*":\\*"(apr_\w+)/.exec(JSON.stringify(result) ?? "")?.[1]
    : undefined;
  event.setState("working", approvalId);
  if (isOwn) return enterOpenedTasks(event);
  const [call] = twinOf(event) ? openCallsOf(session, keyOf(event, callOf(event))) : [];
  if (!call) return;
  const exitCode = hooks.exitCodeIn(result);
  const hasFailed = moment === "failed" || Boolean(exitCode);
  const failure = {
    errorCode: "COMMAND_FAILED",
    errorMessage: exitCode ? `It exited with ${exitCode}.` : "The host's tool failed.",
  };
  const { tool: twin, effect, task } = call.trace;
  // A read prints the repository's content.
  const keepsOutput = hasFailed && twin === "shell.run" && effect !== "read" && !call.readsSecrets;
  const text = (keepsOutput && (await (await import("./failure.js")).outputOfFailure(event, task))) || undefined;
  const ending = {
    result: exitCode === undefined && !text ? null : JSON.stringify({ exitCode, text }),
    ...(hasFailed && failure),
  };
  closeCall(stateFolder, session, call, { ...ending, status: hasFailed ? "error" : "ok" });
  if (call.askedInHost) await (await import("./approval.js")).noteYesInHost(event, call.askedInHost);
}

/** Skips the host's own prompt for a call that a person has just approved. */
function permission(event: HookEvent): JsonObject | undefined {
  // This event may name neither the call's id, nor its tool and fields as the other events do, so compare what it acts on.
  const { command, file_path: path } = isObject(event.args) ? event.args : {};
  const subject = [command, path, ...Object.values(callOf(event)?.input ?? {})].find(
    (value) => typeof value === "string",
  );
  const isApproved =
    subject && openCallsOf(event.session).some((open) => open.isApproved && open.subjects?.includes(hashOf(subject)));
  if (isApproved && event.hooks.permit) return event.hooks.permit;
  event.setState("waiting");
  suspendCalls(event.stateFolder, openCallsOf(event.session));
  return undefined;
}

async function respond(event: HookEvent): Promise<JsonObject | string | undefined> {
  const { moment, session, stateFolder, hooks } = event;
  if (moment === "worktree") return (await import("./worktree.js")).startTaskForHost(event);
  // The folder of a hook follows the host's shell, so only that of the first event and of a prompt says where the session runs.
  if (moment === "prompt" || !session.lastState) enterOwnTask(event);
  const hooked = moment === "prompt" && event.runTask && join(runFolder(stateFolder, event.runTask), HOOKED_FILE);
  // A subagent's prompt comes later, and has a session of its own.
  if (hooked && !existsSync(hooked)) writeFileSync(hooked, String(hooks.read(event.raw).session ?? ""));
  if (moment === "after" || moment === "failed") {
    await after(event);
    // Hosts were seen to pass on a hook's words after their own tools only.
    return moment === "after" && twinOf(event) ? messagesFor(event) : undefined;
  }
  if (moment === "said") return messagesFor(event);
  if (moment === "permission") return permission(event);
  if (moment === "before") {
    const call = callOf(event);
    if (!call && twinOf(event)) noteUnknownInput(stateFolder, event.host.id, `the arguments of its tool ${event.tool}`);
    if (!call && twinOf(event) && event.runTask)
      throw new Error(`It does not understand these arguments of ${event.tool}.`);
    if (event.runTask && hooks.inRun?.opened?.test(String(event.tool)))
      return hooks.answer({
        decision: "deny",
        reason:
          "toolcrib: that tool would need the user's approval, and nobody is there. Look for another with toolcrib's tools.search.",
      });
    if (!call) return void event.setState("working");
    const opinion = await (await import("./before.js")).before(event, call);
    return opinion.decision || opinion.args ? hooks.answer(opinion) : undefined;
  }
  const messages = moment === "end" ? undefined : await messagesFor(event);
  const goesOn = moment === "prompt" || messages !== undefined;
  event.setState(
    goesOn ? "working" : moment === "stop" ? "idle" : "gone",
    goesOn ? undefined : session.lastState?.approvalId,
  );
  // The messages count as delivered now, so no fault may keep them from the model.
  try {
    // A no ends the turn without a hook, so its call is still open at the next prompt. A host with nobody there reports a stop.
    const declined = moment === "prompt" ? openCallsOf(session).flatMap((call) => call.askedInHost ?? []) : [];
    closeUnreported(stateFolder, session);
    if (declined.length > 0) await (await import("./approval.js")).withdraw(event, declined);
    if (moment === "stop" && !goesOn) await (await import("./turn-end.js")).endTurn(event);
  } catch (error) {
    if (!messages) throw error;
  }
  return messages;
}

/** Whether a host's input is about one of its tools that can change something. */
function mayChange(hooks: ToolHooks, input: unknown): boolean {
  const tool = isObject(input) ? hooks.read(input).tool : undefined;
  return typeof tool === "string" && Object.hasOwn(hooks.tools, tool) && hooks.tools[tool]?.tool !== "fs.read";
}

/**
 * Runs a hook around a host's own tools, and returns what to print. Input that it does not know gets no opinion, so that no
 * update of a host can lock its user out.
 */
export async function toolHookOutput(hostName: string, eventName: string): Promise<string> {
  const host = hostNamed(hostName);
  const hooks = host?.toolHooks;
  if (!host || !hooks || /^(off|0|false|no)$/i.test(process.env.TOOLCRIB_HOOKS?.trim() ?? "")) return "";
  const moment = Object.entries(hooks.events).find(([name]) => name.toLowerCase() === eventName.toLowerCase())?.[1];
  let input: unknown;
  const run = async () => {
    input = tryParseJson(readFileSync(0, "utf8").replace(/^\uFEFF/, ""));
    const event = moment && readEvent(host, hooks, moment, input);
    if (!event) noteUnknownInput(stateFolder(repositoryOf(["."])), host.id, `its event ${eventName}`);
    if (!event && isGuardingRun) throw new Error("It does not understand what the host has sent.");
    return !event || hooks.isDuplicate?.(event.repository.root) ? undefined : respond(event);
  };
  // With nobody there, a tool must not run unchecked because toolcrib has failed.
  const isGuardingRun = moment === "before" && Boolean(process.env[RUN_VARIABLE]);
  const answer = await run().catch((error: unknown) => {
    if (!isGuardingRun && !(moment === "before" && mayChange(hooks, input))) throw error;
    const reason = `toolcrib could not check this call. ${messageOf(error)}`;
    const next = error instanceof ToolError ? ` ${error.next}` : "";
    return hooks.answer({ decision: "deny", reason: `${reason}${next}${isGuardingRun ? "" : WAY_OUT}` });
  });
  return typeof answer === "object" ? JSON.stringify(answer) : (answer ?? "");
}
