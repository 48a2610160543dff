import { ToolError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { didYouMean } from "../../../base/nearest.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { newToken } from "../../http/tokens.js";
import { print, printJson, printTable, warn } from "../output.js";
import { withPortal } from "../session.js";

export async function createToken(cwd: string, name: string, { approver }: { approver?: boolean }): Promise<void> {
  refuseInsidePortal("create a token");
  if (!/^\w[\w.@-]{0,63}$/.test(name))
    throw new ToolError(
      "VALIDATION_ERROR",
      "A token's name is up to 64 letters, digits and . _ - @, as traces show it.",
      {
        next: "Pick one such as ci or ana-laptop.",
      },
    );
  const token = newToken();
  const added = await withPortal(cwd, ({ store }) =>
    store.tokens.add({ name, role: approver ? "approver" : "agent", hash: sha256(token), createdAt: Date.now() }),
  );
  if (!added)
    throw new ToolError("CONFLICT", `There is already a token named ${name}.`, {
      next: `Pick another name, or run toolcrib token revoke ${name} first.`,
    });
  print(token);
  if (process.stderr.isTTY)
    warn(`It is not shown again.${approver ? " It can approve requests, so keep it from agents." : ""}`);
}

export async function listTokens(cwd: string, { json }: { json?: boolean }): Promise<void> {
  const [stored, registered] = await withPortal(cwd, ({ store }) =>
    Promise.all([store.tokens.list(), store.oauth.manualClients()]),
  );
  const tokens = stored.map(({ name, role, createdAt, client, approvedBy, expiresAt }) => ({
    name,
    role,
    createdAt: new Date(createdAt).toISOString(),
    oauth: client ? { client, approvedBy, expiresAt: new Date(expiresAt ?? 0).toISOString() } : undefined,
  }));
  const clients = registered.map(({ id, redirectUris }) => ({ id, redirectUris }));
  if (json) return printJson({ tokens, ...(clients.length > 0 && { clients }) });

  const oauthColumns = tokens.some(({ oauth }) => oauth) ? ["APPROVED BY", "OAUTH CLIENT"] : [];
  const rows = tokens.map(({ name, role, createdAt, oauth }) =>
    oauth ? [name, role, createdAt, oauth.approvedBy ?? "", oauth.client] : [name, role, createdAt],
  );
  const none = "There are no tokens. toolcrib token create NAME makes one.";
  printTable(["NAME", "ROLE", "CREATED", ...oauthColumns], rows, none);
  for (const { id, redirectUris } of clients) print(`Registered client ${id}: ${redirectUris.join(" ")}`);
}

export function revokeToken(cwd: string, name: string): Promise<void> {
  refuseInsidePortal("revoke a token");
  return withPortal(cwd, async ({ store: { tokens } }) => {
    if (!(await tokens.remove(name))) {
      const names = (await tokens.list()).map((token) => token.name);
      // The error does not quote `name`, because the user may have typed the secret token instead of its name.
      throw new ToolError("NOT_FOUND", `No token has that name.${didYouMean(name, names)}`, {
        next: "toolcrib token list shows the names.",
      });
    }
    print("Revoked.");
  });
}
