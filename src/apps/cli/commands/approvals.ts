import { ToolError } from "../../../base/errors.js";
import { locateRepository } from "../../../base/git/repository.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { clip } from "../../../base/text.js";
import { listGrants, revokeGrant } from "../../../policy/grants.js";
import { describeCover } from "../../../portal/approvals/wording.js";
import { print, printJson, printTable } from "../output.js";
import { askAtTerminal } from "../prompt.js";
import { foldersToList, folderThatHas } from "../repositories.js";
import { withPortal } from "../session.js";

const NONE_PENDING = "No request waits for a decision.";

const folderOfRequest = (cwd: string, id: string) => folderThatHas(cwd, (store) => store.approvals.get(id));

export async function approvals(cwd: string, { json }: { json?: boolean }): Promise<void> {
  const pending = (
    await Promise.all(foldersToList(cwd).map((folder) => withPortal(folder, (portal) => portal.decisions.pending())))
  ).flat();
  const listed = pending.map(({ id, title, tool, effect, task, caller, reason, preview, expiresAt }) => ({
    id,
    title,
    tool,
    effect,
    taskSession: task,
    caller,
    reason,
    preview,
    expiresAt: new Date(expiresAt).toISOString(),
  }));
  const rows = listed.map(({ id, tool, effect, taskSession, caller, title }) =>
    [id, tool, effect, taskSession ?? "-", caller, title].map((cell) => clip(oneLineOf(cell), 100)),
  );
  if (json) printJson({ approvals: listed });
  else printTable(["ID", "TOOL", "EFFECT", "TASK", "CALLER", "QUESTION"], rows, NONE_PENDING);
}

/** Throws unless a person is there to see what they decide. */
export function requirePersonAtTerminal(command: string, what: string): void {
  refuseInsidePortal(what);
  if (!process.stdin.isTTY)
    throw new ToolError("DENIED", `toolcrib ${command} needs a terminal, where a person can see what they approve.`, {
      next: "Run it in one.",
    });
}

export async function approve(cwd: string, id: string | undefined): Promise<void> {
  requirePersonAtTerminal("approve", "approve a request");
  let asked = 0;
  for (const folder of id ? [await folderOfRequest(cwd, id)] : foldersToList(cwd)) {
    const isStopped = await withPortal(folder, async (portal, signal) => {
      const queue = id ? [await portal.decisions.open(id)] : await portal.decisions.pending();
      asked += queue.length;
      if (queue.length > 0) await askAtTerminal(portal, queue, "toolcrib approve at a terminal", { signal });
      return signal.aborted;
    });
    if (isStopped) return;
  }
  if (asked === 0) print(NONE_PENDING);
}

export async function deny(
  cwd: string,
  id: string,
  words: string[],
  { reason = words.join(" ") }: { reason?: string },
): Promise<void> {
  refuseInsidePortal("deny a request");
  await withPortal(await folderOfRequest(cwd, id), ({ decisions }) =>
    decisions.decide(id, { deny: reason }, "toolcrib deny"),
  );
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
  const rows = listed.map(({ id, taskSession, covers }) => [
    id,
    taskSession ?? "always",
    oneLineOf(covers.map(describeCover).join("; ")),
  ]);
  if (json) printJson({ grants: listed });
  else printTable(["ID", "FOR", "ALLOWS"], rows, "You have no standing grants here.");
}
