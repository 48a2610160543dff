import { ToolError } from "../../../base/errors.js";
import { locateRepository } from "../../../base/git/repository.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { clip } from "../../../base/text.js";
import { listGrants, revokeGrant } from "../../../policy/grants.js";
import { print, printJson, printTable } from "../output.js";
import { askAtTerminal } from "../prompt.js";
import { withPortal } from "../session.js";

const NONE_PENDING = "No request waits for a decision.";

export async function approvals(cwd: string, { json }: { json?: boolean }): Promise<void> {
  const pending = await withPortal(cwd, (portal) => portal.decisions.pending());
  const listed = pending.map(({ id, tool, effect, task, caller, reason, preview, expiresAt }) => ({
    id,
    tool,
    effect,
    taskSession: task,
    caller,
    reason,
    preview,
    expiresAt: new Date(expiresAt).toISOString(),
  }));
  const rows = listed.map(({ id, tool, effect, caller, reason }) =>
    [id, tool, effect, caller, reason].map((cell) => clip(oneLineOf(cell), 100)),
  );
  if (json) printJson({ approvals: listed });
  else printTable(["ID", "TOOL", "EFFECT", "CALLER", "WHY"], rows, NONE_PENDING);
}

export function approve(cwd: string, id: string | undefined): Promise<void> {
  refuseInsidePortal("approve a request");
  if (!process.stdin.isTTY)
    throw new ToolError("DENIED", "toolcrib approve needs a terminal, where a person can see what they approve.", {
      next: "Run it in one.",
    });
  return withPortal(cwd, async ({ decisions }) => {
    const queue = id ? [await decisions.open(id)] : await decisions.pending();
    if (queue.length === 0) print(NONE_PENDING);
    else await askAtTerminal(decisions, queue, "toolcrib approve at a terminal");
  });
}

export async function deny(
  cwd: string,
  id: string,
  words: string[],
  { reason = words.join(" ") }: { reason?: string },
): Promise<void> {
  refuseInsidePortal("deny a request");
  await withPortal(cwd, ({ decisions }) => decisions.decide(id, { deny: reason }, "toolcrib deny"));
  print("Denied.");
}

export function grants(cwd: string, { json, revoke }: { json?: boolean; revoke?: string }): void {
  const repository = locateRepository(cwd);
  if (revoke !== undefined) {
    if (!revokeGrant(repository, revoke))
      throw new ToolError("NOT_FOUND", `You have no grant "${revoke}" here.`, { next: "toolcrib grants lists them." });
    print("Revoked.");
    return;
  }
  const listed = listGrants(repository).map(({ id, task, covers, grantedAt }) => ({
    id,
    taskSession: task,
    covers,
    grantedAt,
  }));
  const rows = listed.map(({ id, taskSession, covers }) => [id, taskSession ?? "always", oneLineOf(covers.join("; "))]);
  if (json) printJson({ grants: listed });
  else printTable(["ID", "FOR", "ALLOWS"], rows, "You have no standing grants here.");
}
