import { ToolError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { didYouMean } from "../../../base/nearest.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { newToken } from "../../http/tokens.js";
import { EXIT, print, printJson, table, warn } from "../output.js";
import { withPortal } from "../session.js";

export async function createToken(cwd: string, name: string, { approver }: { approver?: boolean }): Promise<number> {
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
  return EXIT.ok;
}

export async function listTokens(cwd: string, { json }: { json?: boolean }): Promise<number> {
  const tokens = (await withPortal(cwd, ({ store }) => store.tokens.list())).map(({ name, role, createdAt }) => ({
    name,
    role,
    createdAt: new Date(createdAt).toISOString(),
  }));
  const rows = tokens.map(({ name, role, createdAt }) => [name, role, createdAt]);
  if (json) printJson({ tokens });
  else if (rows.length > 0) print(table([["NAME", "ROLE", "CREATED"], ...rows]));
  else print("There are no tokens. toolcrib token create NAME makes one.");
  return EXIT.ok;
}

export function revokeToken(cwd: string, name: string): Promise<number> {
  refuseInsidePortal("revoke a token");
  return withPortal(cwd, async ({ store: { tokens } }) => {
    if (!(await tokens.remove(name))) {
      const names = (await tokens.list()).map((token) => token.name);
      // What was typed is not repeated: it may be the token itself.
      throw new ToolError("NOT_FOUND", `No token has that name.${didYouMean(name, names)}`, {
        next: "toolcrib token list shows the names.",
      });
    }
    print("Revoked.");
    return EXIT.ok;
  });
}
