import { join } from "node:path";
import { ToolError, toToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { newTraceId } from "../../base/hash.js";
import { onAbort } from "../../base/waiting.js";
import { HOOK_TIMEOUT_SECONDS, type Opinion } from "../../hosts/tool-hooks.js";
import { decide, refusalOf, type Verdict } from "../../policy/decide.js";
import { CheckoutSecrets } from "../../policy/secrets/checkout-secrets.js";
import { SecretValues } from "../../policy/secrets/secret-values.js";
import { secretsIn } from "../../policy/secrets/secrets.js";
import { safeJson, safeText } from "../../portal/record/safe-json.js";
import type { Trace } from "../../store/records.js";
import { spoolTrace } from "../../store/traces/spool.js";
import { type OpenCall, openCall, suspendCalls } from "../../tasks/agents/open-calls.js";
import { actionOf } from "./action.js";
import { type HookEvent, type HostCall, hashOf, keyOf, twinOf, WAY_OUT } from "./event.js";
import { Places } from "./places.js";
import { readSituation } from "./situation.js";

/** A host runs the tool if its hook is late, so give up well before that. */
const DEADLINE_MS = (HOOK_TIMEOUT_SECONDS * 1000) / 3;
/** A hook starts afresh each time, so it looks for secret files only near the checkout's root. */
const MAX_FOLDERS = 30;

/** What is known of a call so far. It is traced and answered from this, however far deciding has got. */
interface Progress {
  trace: Trace;
  secrets: SecretValues;
  isRead: boolean;
}

/** Whether a person's grants cover all that the call does. Only then may the host's own prompt be skipped. */
const isGranted = ({ grants, rulings }: Verdict, { tool }: HostCall) =>
  grants.length > 0 &&
  (tool !== "shell.run" || rulings.every(({ isGranted, effect }) => isGranted || effect === "read"));

async function judge(event: HookEvent, call: HostCall, progress: Progress, signal: AbortSignal): Promise<Opinion> {
  const { session, stateFolder, repository, args } = event;
  const { trace, secrets } = progress;
  const isCommand = call.tool === "shell.run";
  const places = new Places(event);
  const { settings, declaredReads, sandbox, inCheckout } = await readSituation(event, signal);
  const { action, changes, isElsewhere } = await actionOf(event, call, places, declaredReads);
  const { root } = action.checkout;
  progress.isRead = changes.length === 0;
  secrets.add(secretsIn(process.env, settings.secrets.env));
  if (isCommand)
    await new CheckoutSecrets(repository.main, join(stateFolder, "cache"), MAX_FOLDERS).collect(root, secrets.add);
  Object.assign(trace, {
    task: action.task ?? places.own.at(-1)?.id ?? null,
    effect: action.effect,
    input: safeJson(call.input, secrets.values),
  });

  const verdict = isElsewhere ? undefined : await decide(action, inCheckout(action.checkout));
  trace.effect = verdict?.effect ?? action.effect;
  trace.approvedBy = verdict?.grants.join(" ") || null;
  progress.isRead = trace.effect === "read" && verdict?.decision !== "ask";
  places.refuseOthers(changes, isCommand);
  if (verdict?.decision === "deny") throw refusalOf(verdict);
  const open: OpenCall = {
    trace,
    steps: [],
    readsSecrets: verdict?.rulings.some(({ showsSecrets }) => showsSecrets),
    subjects: [...Object.values(call.input).slice(0, 1), ...(isCommand ? [] : changes)].map(hashOf),
    // In a run, nobody could answer the host's own prompt, so what policy allows in the task needs none.
    isApproved:
      verdict &&
      (isGranted(verdict, call) || (event.runTask !== undefined && (isCommand || action.task === event.runTask))),
  };
  let opinion: Opinion = open.isApproved
    ? { decision: "allow", reason: "toolcrib's policy or a grant allows this." }
    : {};
  if (verdict?.decision === "ask") {
    const { approvalId, ...asked } = await (await import("./approval.js")).askPerson(
      event,
      call,
      action,
      verdict,
      secrets,
    );
    opinion = asked;
    trace.approvedBy = approvalId;
    open.isApproved = opinion.decision === "allow";
    open.askedInHost = opinion.decision === "ask" ? approvalId : undefined;
    if (opinion.decision === "deny") {
      spoolTrace(stateFolder, { ...trace, status: "approval_required", durationMs: 0 });
      event.setState("waiting", approvalId);
      return opinion;
    }
  }

  let key = keyOf(event, call);
  const field = twinOf(event)?.fields.command;
  if (verdict && (verdict.confinement || event.runTask) && field && isObject(args)) {
    const command = await (await import("./sandboxed.js")).rewriteForSandbox(
      event,
      await sandbox(),
      action,
      verdict,
      trace.id,
    );
    const rewritten = { ...call, input: { ...call.input, command } };
    opinion.args = { ...args, [field]: command };
    open.subjects = [hashOf(command)];
    key = keyOf(event, rewritten);
  }
  if (changes.length > 0) {
    const change = {
      tool: call.tool,
      traceId: trace.id,
      paths: changes,
      isCommand,
      isBackground: call.input.background === "true",
      named: { root, paths: verdict?.named ?? [] },
    };
    open.steps = await (await import("./checkpoint.js")).checkpointBefore(change, places, {
      stateFolder,
      settings,
      signal,
    });
  }
  event.setState(open.askedInHost ? "waiting" : "working", open.askedInHost);
  try {
    openCall(stateFolder, session, key, open);
    if (open.askedInHost) suspendCalls(stateFolder, [open]);
  } catch (error) {
    // A read goes on without a trace. It must still be confined, if that is required.
    if (trace.effect !== "read") throw error;
  }
  return opinion;
}

/** Decides a call of a host's own tool, and makes its checkpoint. If toolcrib itself fails, a read goes on and a change is refused. */
export async function before(event: HookEvent, call: HostCall): Promise<Opinion> {
  const trace: Trace = {
    id: newTraceId(),
    tool: call.tool,
    effect: null,
    task: null,
    caller: `host:${event.host.id}`,
    input: "{}",
    result: null,
    status: "running",
    errorCode: null,
    errorMessage: null,
    artifactId: null,
    startedAt: Date.now(),
    durationMs: null,
  };
  const progress = { trace, secrets: new SecretValues(), isRead: call.tool === "fs.read" };
  const deadline = new AbortController();
  const late = new ToolError(
    "TIMEOUT",
    `toolcrib could not decide this call and make its checkpoint in ${DEADLINE_MS / 1000} s.`,
    { next: "Repeat it." },
  );
  const timer = setTimeout(() => deadline.abort(late), DEADLINE_MS);
  try {
    return await Promise.race([
      judge(event, call, progress, deadline.signal),
      new Promise<never>((_resolve, reject) => onAbort(deadline.signal, () => reject(late))),
    ]);
  } catch (thrown) {
    const { code, message, next } = toToolError(thrown);
    const isRefusal = ["DENIED", "OUTSIDE_WORKSPACE", "TASK_SESSION_REQUIRED"].includes(code);
    const isRequired =
      message.includes("must run in the sandbox") || (event.runTask !== undefined && call.tool === "shell.run");
    if (progress.isRead && !isRefusal && !isRequired) return {};
    event.setState("working");
    try {
      const errorMessage = safeText(message.split("\n")[0] ?? "", "", progress.secrets.values);
      spoolTrace(event.stateFolder, {
        ...trace,
        status: "error",
        errorCode: code,
        errorMessage,
        durationMs: Date.now() - trace.startedAt,
      });
    } catch {
      // The refusal matters more than its trace.
    }
    const step =
      code === "TASK_SESSION_REQUIRED"
        ? "Start one with toolcrib's task.start, and work in the folder that it gives."
        : next;
    const wayOut = isRefusal ? "" : WAY_OUT;
    return { decision: "deny", reason: progress.secrets.mask(`toolcrib: ${message} ${step}${wayOut}`) };
  } finally {
    clearTimeout(timer);
  }
}
