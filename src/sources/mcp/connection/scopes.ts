import { computeScopeUnion } from "@modelcontextprotocol/client";
import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import { configFileOf } from "../../manifest-files.js";
import type { Address } from "../endpoint.js";
import type { ServerConfig } from "../server-config.js";
import { CredentialFile } from "./credentials.js";
import { loginFile, needsLogin } from "./oauth.js";

/** The scopes that a server has missed in a token. They have their own file, so that noting one cannot undo a renewal. */
export const wantedScopesFile = ({ url }: Address) => new CredentialFile<{ scope: string }>(`scopes ${url.href}`);

export const hasOwnCredentials = ({ headers = {} }: ServerConfig): boolean =>
  Object.keys(headers).some((name) => /auth|key|token/i.test(name));

/** Handles a 403 `insufficient_scope`: notes the wanted scopes for the next login, and returns the error to show. */
export function refusedForScope(config: ServerConfig, address: Address, wanted: string | undefined): ToolError {
  const missing = wanted ? `the scope "${clip(wanted, 200)}"` : "a scope that it does not name";
  const hasOwnToken = Object.keys(address.headers).some((name) => name.toLowerCase() === "authorization");
  if (hasOwnToken || (hasOwnCredentials(config) && !loginFile(address).read().tokens))
    return new ToolError(
      "UNAVAILABLE",
      `for this it wants ${missing}, which the credentials in its headers lack (HTTP 403)`,
      {
        next: "Ask the user for a token with that scope, in the variable that the server's headers name.",
      },
    );
  const file = wantedScopesFile(address);
  if (wanted) file.write({ scope: computeScopeUnion(file.read().scope, wanted) });
  return new ToolError("UNAVAILABLE", `for this it wants ${missing}, so it needs a new login (HTTP 403)`, {
    next: wanted
      ? `${needsLogin(config).next} That asks for this scope as well.`
      : `Ask the user to add the scope to its oauth.scope in ${configFileOf(config)}, and to run \`toolcrib login ${config.name}\`.`,
  });
}

/**
 * The scopes that a login asks for. `usual` is those of the entry, or else of the server's challenge. Once a server has
 * wanted more, a login asks for those too, and for all that the last login had, so that no other tool stops working.
 */
export function scopeForLogin(address: Address, usual: string | undefined): string | undefined {
  const wanted = wantedScopesFile(address).read().scope;
  if (!wanted) return usual;
  const { tokens, discovery } = loginFile(address).read();
  // A token's reply may leave out its scopes if they are those that were asked for, which by default are all.
  const granted = tokens?.scope ?? usual ?? discovery?.resourceMetadata?.scopes_supported?.join(" ");
  return computeScopeUnion(usual, granted, wanted);
}
