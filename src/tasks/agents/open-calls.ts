// A call of a host's own tool is opened by one hook and closed by another, each in a process of its own.

import { endStepAt } from "../../checkpoints/storage/ending.js";
import type { Trace } from "../../store/records.js";
import { spoolTrace } from "../../store/traces/spool.js";
import { Session } from "./sessions.js";

const CALL = "call-";
/** A call that the host never reports back on has most often not run at all. Only this much of it counts as its work. */
const UNREPORTED_MS = 5000;
/** A session is forgotten this long after it has ended. Until then, it is still in its task if it is resumed. */
const KEPT_MS = 30 * 24 * 3_600_000;

export interface OpenCall {
  trace: Trace;
  /** Its checkpoints. */
  steps: number[];
  /** Hashes of what it acts on: its command, or its patch and its paths. */
  subjects: string[];
  /** The request that the host is showing its user. If the tool runs, they have said yes. */
  askedInHost?: string | undefined;
  /** It has been let see a secret file. */
  readsSecrets?: boolean | undefined;
  /** A person has approved the call, so the host need not ask. */
  isApproved?: boolean | undefined;
}

/** Notes that a call is about to run. `key` is what the hook after it will know it by. Two open calls may share one. */
export function openCall(stateFolder: string, session: Session, key: string, call: OpenCall): void {
  session.write(`${CALL}${key}.${call.trace.id}`, call);
  spoolTrace(stateFolder, call.trace);
}

/** The open calls with this key, or all of them. The newest comes first. */
export const openCallsOf = (session: Session, key?: string): (OpenCall & { name: string })[] =>
  session
    .names(key === undefined ? CALL : `${CALL}${key}.`)
    .flatMap((name) => {
      const call = session.read<OpenCall>(name);
      return call?.trace ? { ...call, name } : [];
    })
    .sort((a, b) => b.trace.startedAt - a.trace.startedAt);

export function closeCall(
  stateFolder: string,
  session: Session,
  call: OpenCall & { name: string },
  ending: Partial<Trace>,
  endedAt = Date.now(),
): void {
  const { trace, steps, name } = call;
  spoolTrace(stateFolder, { ...trace, durationMs: Math.max(0, Math.round(endedAt - trace.startedAt)), ...ending });
  session.remove(name);
  if (Array.isArray(steps))
    endStepAt(stateFolder, steps, endedAt, { hasRun: ending.status === "ok" || ending.status === "error" });
}

/** Notes that the host is asking its user about one of `calls`. What changes from now on is theirs only if they then run. */
export function suspendCalls(stateFolder: string, calls: OpenCall[]): void {
  for (const { steps } of calls) if (Array.isArray(steps)) endStepAt(stateFolder, steps, Date.now());
}

/** Closes the calls that a host has not reported back on, as when its user said no or it was killed. */
export function closeUnreported(stateFolder: string, session: Session, { wasKilled = false } = {}): void {
  for (const call of openCallsOf(session)) {
    const endedAt = wasKilled
      ? Date.now()
      : Math.min(Date.now(), call.trace.startedAt + (call.askedInHost ? 0 : UNREPORTED_MS));
    closeCall(stateFolder, session, call, { status: call.askedInHost ? "approval_required" : "interrupted" }, endedAt);
  }
}

/** Closes the calls of hosts that were killed, and forgets the sessions that ended long ago. */
export function sweepSessions(stateFolder: string): void {
  for (const session of Session.all(stateFolder)) {
    const { state, at = 0 } = session.state ?? {};
    if (state !== "gone") continue;
    try {
      closeUnreported(stateFolder, session, { wasKilled: true });
      if (Date.now() - at > KEPT_MS) session.remove();
    } catch {
      // Traces can be read on a full or read-only disk too. A later sweep does this.
    }
  }
}
