import { hostname, userInfo } from "node:os";
import { ToolError } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import { randomHex } from "../../base/hash.js";
import { clip } from "../../base/text.js";
import { addGrant, listGrants } from "../../policy/grants.js";
import { maskSecrets } from "../../policy/secrets/secrets.js";
import type { Approval } from "../../store/approval-records.js";
import { OUTCOME_LIFETIME_MS } from "../../store/outcomes.js";
import type { TaskServices } from "../../tasks/services.js";
import { openContext } from "../services/context.js";
import type { Services } from "../services/services.js";
import { choicesOf, type Scope } from "./wording.js";

export type Answer = { approve: Scope } | { deny: string };

interface DecideOptions {
  /** By default, this process's user. */
  by?: string | undefined;
  /** The caller is about to repeat its call, so a yes need not start that. */
  isRepeated?: boolean;
}

/** How a person answers approval requests. Only the terminal, the console and a host's prompt use it, never a tool. */
export interface Decisions {
  pending(): Promise<Approval[]>;
  /** Returns the request. Throws if it does not exist, has expired or has been used. */
  open(id: string): Promise<Approval>;
  /** `where` tells the trace how the person answered, e.g. in the console. */
  decide(id: string, answer: Answer, where: string, options?: DecideOptions): Promise<void>;
}

/**
 * Saves the standing grants that an approval makes, and returns the id of one. A question that is asked only once is
 * remembered after any yes. The others are if the approval is for the task or for always.
 */
export function saveGrant(repository: Repository, { standing, scope, task }: Approval): string | undefined {
  const { keys = [], covers = [], lasts = [] } = standing ?? {};
  const ids = ([null, "here", "everywhere"] as const).flatMap((kind) => {
    const isOfKind = (_item: string, index: number) => (lasts[index] ?? null) === kind;
    const grant = {
      keys: keys.filter(isOfKind),
      covers: covers.filter(isOfKind),
      task: !kind && scope === "task" ? task : null,
    };
    return grant.keys.length > 0 && (kind || scope)
      ? addGrant(repository, grant, { everywhere: kind === "everywhere" })
      : [];
  });
  return ids[0];
}

async function tellOfDecision(services: TaskServices, id: string): Promise<void> {
  await (await import("../../tasks/messages/send.js")).tellOfDecision(services, id);
}

/** Takes out of the queue this clone's requests that standing grants now answer. */
export async function dropCovered(services: TaskServices): Promise<void> {
  const {
    repository,
    store: { approvals },
  } = services;
  const grants = listGrants(repository);
  for (const { id, standing, task, elsewhere } of await approvals.pending()) {
    const isGranted = (key: string) =>
      grants.some((grant) => (grant.task === null || grant.task === task) && grant.keys.includes(key));
    if (!elsewhere && standing?.keys.every(isGranted)) {
      await approvals.change(id, ["pending"], { status: "covered", decidedAt: Date.now() });
      await tellOfDecision(services, id);
    }
  }
}

const DECIDABLE: Approval["status"][] = ["pending", "approved", "denied", "covered"];

export function currentUser(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // In a container the user may have no name.
    return `uid ${process.getuid?.()}@${hostname()}`;
  }
}

export function createDecisions(services: Services): Decisions {
  const { store, repository } = services;
  const next = "toolcrib approvals lists those that wait.";
  const conflict = (id: string, why: string) => new ToolError("CONFLICT", `The request ${id} ${why}.`, { next });

  async function open(id: string): Promise<Approval> {
    const approval = await store.approvals.get(id);
    if (!approval) throw new ToolError("NOT_FOUND", `There is no request "${clip(id, 100)}".`, { next });
    if (approval.status === "superseded") throw conflict(id, "has been replaced by a newer one");
    if (!DECIDABLE.includes(approval.status))
      throw conflict(id, `was approved, and ${approval.status === "running" ? "is running" : "has run"}`);
    if (approval.expiresAt <= Date.now()) throw conflict(id, "has expired");
    return approval;
  }

  return {
    open,
    pending: () => store.approvals.pending(),

    async decide(id, answer, where, { by = currentUser(), isRepeated } = {}) {
      const approval = await open(id);
      const { tool, task } = approval;
      const scope = "approve" in answer ? answer.approve : undefined;
      if (scope && !choicesOf(approval).some((choice) => choice.scope === scope))
        throw conflict(id, `cannot be approved for "${scope}"`);
      const now = Date.now();
      const note = "deny" in answer ? clip(maskSecrets(answer.deny.trim(), services.secrets), 2000) : null;
      const expiresAt = now + (await services.settings()).settings.approvals.expire_minutes * 60_000;
      const grantScope = scope && scope !== "once" ? scope : null;
      // Grants are stored in the clone that they apply to. For a request from another machine, store only the scope:
      // that machine saves the grant when the call is repeated.
      const decision = {
        decidedBy: by,
        decidedAt: now,
        note,
        expiresAt,
        scope: approval.elsewhere ? grantScope : null,
      };
      const starts = scope && approval.details.input && !approval.elsewhere && !isRepeated;
      const status = starts
        ? { status: "running" as const, expiresAt: now + OUTCOME_LIFETIME_MS }
        : { status: scope ? ("approved" as const) : ("denied" as const) };
      if (!(await store.approvals.change(id, DECIDABLE, { ...decision, ...status })))
        throw conflict(id, "has expired, or has run");

      const grantsAll = grantScope || (scope && approval.standing?.lasts?.every(Boolean));
      const grant =
        grantsAll && !approval.elsewhere ? saveGrant(repository, { ...approval, scope: grantScope }) : undefined;
      // The grant replaces the one-time approval. Use the approval up, so that revoking the grant leaves nothing. But an
      // earlier denial may hold the grant back.
      if (grant && (await store.approvals.denials(approval.root)).length === 0) await store.approvals.use(id);
      const { taskServices } = (await openContext(services, "none")).context;
      if (grant) await dropCovered(taskServices);
      if (starts) await (await import("../../tasks/processes/approved-calls.js")).startApprovedCall(services, id);
      await store.traces.write({
        id: randomHex(),
        tool: scope ? "approval.approved" : "approval.denied",
        effect: null,
        task,
        caller: `${by}, ${where}`,
        input: JSON.stringify({ approvalId: id, tool, by, where, scope, grant, reason: note || undefined }),
        result: null,
        status: "ok",
        errorCode: null,
        errorMessage: null,
        artifactId: null,
        startedAt: now,
        durationMs: 0,
      });
      if (!isRepeated) await tellOfDecision(taskServices, id);
    },
  };
}
