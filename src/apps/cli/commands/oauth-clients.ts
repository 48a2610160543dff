import { ToolError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { didYouMean } from "../../../base/nearest.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { isRedirectUri, REDIRECT_RULE } from "../../http/oauth/clients.js";
import { newToken } from "../../http/tokens.js";
import { print, warn } from "../output.js";
import { withPortal } from "../session.js";

export async function registerClient(
  cwd: string,
  id: string,
  flags: { redirect: string[]; public?: boolean },
): Promise<void> {
  refuseInsidePortal("register a client");
  if (!/^\w[\w.-]{0,63}$/.test(id))
    throw new ToolError("VALIDATION_ERROR", "A client's id is up to 64 letters, digits and . _ -", {
      next: "Pick one such as claude.",
    });
  if (!flags.redirect.every(isRedirectUri))
    throw new ToolError("VALIDATION_ERROR", REDIRECT_RULE, {
      next: "Copy the callback address that the client shows.",
    });
  const secret = flags.public ? undefined : newToken();
  const added = await withPortal(cwd, ({ store }) =>
    store.oauth.addClient({
      id,
      name: id,
      kind: "manual",
      redirectUris: flags.redirect,
      secretHash: secret ? sha256(secret) : null,
      createdAt: Date.now(),
      expiresAt: null,
    }),
  );
  if (!added)
    throw new ToolError("CONFLICT", `There is already a client with the id ${id}.`, {
      next: `Pick another id, or run toolcrib token unregister ${id} first.`,
    });
  print(`Client id: ${id}`);
  if (secret) print(`Client secret: ${secret}`);
  if (secret && process.stderr.isTTY) warn("The secret is not shown again.");
}

export function unregisterClient(cwd: string, id: string): Promise<void> {
  refuseInsidePortal("unregister a client");
  return withPortal(cwd, async ({ store: { oauth } }) => {
    if (!(await oauth.removeClient(id))) {
      const ids = (await oauth.manualClients()).map((client) => client.id);
      throw new ToolError("NOT_FOUND", `No client was registered with that id.${didYouMean(id, ids)}`, {
        next: "toolcrib token list shows the ids.",
      });
    }
    print("Removed the client, and revoked its tokens.");
  });
}
