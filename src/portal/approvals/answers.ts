import { hostname, userInfo } from "node:os";
import { ToolError } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import { randomHex } from "../../base/hash.js";
import { clip } from "../../base/text.js";
import { addGrant } from "../../policy/grants.js";
import { maskSecrets } from "../../policy/secrets/secrets.js";
import type { Approval } from "../../store/records.js";
import type { Services } from "../services/services.js";

/** How long an approval lasts: for one call, for the rest of the task, or until it is revoked. */
export type Scope = "once" | "task" | "always";

export type Answer = { approve: Scope } | { deny: string };

/** How a person answers approval requests. Only the terminal, the console and a host's prompt use it, never a tool. */
export interface Decisions {
  pending(): Promise<Approval[]>;
  /** Returns the request. Throws if it does not exist, has expired or has been used. */
  open(id: string): Promise<Approval>;
  /** `where` tells the trace how the person answered, e.g. in the console. `by` defaults to this process's user. */
  decide(id: string, answer: Answer, where: string, by?: string): Promise<void>;
}

/** The scopes that a person can choose from. Only a request that allows a standing grant offers more than "once". */
export function scopesOf({ standing, task }: Approval): Scope[] {
  return standing ? ["once", ...(task ? ["task" as const] : []), "always"] : ["once"];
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

function currentUser(): string {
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
    if (approval.status === "used") throw conflict(id, "was approved, and has run");
    if (approval.expiresAt <= Date.now()) throw conflict(id, "has expired");
    return approval;
  }

  return {
    open,
    pending: () => store.approvals.pending(),

    async decide(id, answer, where, by = currentUser()) {
      const approval = await open(id);
      const { tool, task } = approval;
      const scope = "approve" in answer ? answer.approve : undefined;
      if (scope && !scopesOf(approval).includes(scope)) throw conflict(id, `cannot be approved for "${scope}"`);
      const now = Date.now();
      const note = "deny" in answer ? clip(maskSecrets(answer.deny.trim(), services.secrets), 2000) : null;
      const expiresAt = now + (await services.settings()).settings.approvals.expire_minutes * 60_000;
      const grantScope = scope && scope !== "once" ? scope : null;
      // Grants are stored in the clone that they apply to. For a request from another machine, store only the scope:
      // that machine saves the grant when the call is repeated.
      const decision = { decidedBy: by, note, expiresAt, scope: approval.elsewhere ? grantScope : null };
      if (!(await store.approvals.decide(id, { ...decision, status: scope ? "approved" : "denied" })))
        throw conflict(id, "has expired, or has run");

      const grantsAll = grantScope || (scope && approval.standing?.lasts?.every(Boolean));
      const grant =
        grantsAll && !approval.elsewhere ? saveGrant(repository, { ...approval, scope: grantScope }) : undefined;
      // The grant replaces the one-time approval. Use the approval up, so that revoking the grant leaves nothing.
      if (grant) await store.approvals.use(id);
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
    },
  };
}
