import { AND_RESTART_HOST, unavailable } from "../../../base/errors.js";
import { webUrl } from "../../../base/network/addresses.js";

/** The address and credentials of an outside service, such as Sentry. */
export interface Service {
  name: string;
  /** The API's base URL. The credentials are sent only to this URL's origin. */
  root: string;
  headers: Record<string, string>;
  /** The step that the user must take if the credentials are refused, worded to follow "Ask the user to". */
  login: string;
  signal: AbortSignal;
}

/** Reads a token from an environment variable, without the spaces, quotes or "Bearer " that people paste with it. */
export function tokenIn(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const token = env[name]
    ?.trim()
    .replace(/^(["'])(.*)\1$/, "$2")
    .replace(/^Bearer /i, "");
  if (token && /[^!-~]/.test(token))
    throw unavailable(`${name} holds a character that no token has`, `mend it, ${AND_RESTART_HOST}`);
  return token || undefined;
}

/** Normalises an API's base URL, without a final slash. `setting` names the setting in the error message. */
export function rootOf(address: string, setting: string): string {
  const url = webUrl(address.includes("://") ? address : `https://${address}`);
  if (!url || url.username || url.search) throw unavailable(`${setting} is no plain http or https address`, "mend it");
  return url.origin + url.pathname.replace(/\/+$/, "");
}
