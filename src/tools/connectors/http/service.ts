import { RESTART, unavailable } from "../../../base/errors.js";
import { webUrl } from "../../../base/network/addresses.js";

/** A connected system, with the credentials for it. */
export interface Service {
  name: string;
  /** Its credentials go to this address's origin alone. */
  root: string;
  headers: Record<string, string>;
  /** What the user does when the credentials are refused. */
  login: string;
  signal: AbortSignal;
}

/** A token as people paste it, fit for a header. */
export function tokenIn(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const token = env[name]
    ?.trim()
    .replace(/^(["'])(.*)\1$/, "$2")
    .replace(/^Bearer /i, "");
  if (token && /[^!-~]/.test(token))
    throw unavailable(`${name} holds a character that no token has`, `mend it, ${RESTART}`);
  return token || undefined;
}

export function rootOf(address: string, setting: string): string {
  const url = webUrl(address.includes("://") ? address : `https://${address}`);
  if (!url || url.username || url.search) throw unavailable(`${setting} is no plain http or https address`, "mend it");
  return url.origin + url.pathname.replace(/\/+$/, "");
}
