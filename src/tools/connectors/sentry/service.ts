import { RESTART, unavailable } from "../../../base/errors.js";
import { inheritedEnvironment } from "../../../base/process/environment.js";
import { type Caller, rootOf, type Service, tokenIn } from "../http/service.js";

const LOGIN = `set SENTRY_AUTH_TOKEN to a personal token with the scopes org:read, project:read, event:read and event:write, ${RESTART}`;

export function sentryOf({ settings, signal, hide }: Caller): Service & { organization: string | undefined } {
  const env = inheritedEnvironment();
  const token = tokenIn(env, "SENTRY_AUTH_TOKEN");
  if (!token) throw unavailable("SENTRY_AUTH_TOKEN is not set", LOGIN);
  hide([token]);
  const site = rootOf(settings.sentry.url || env.SENTRY_URL || "https://sentry.io", "[sentry] url");
  return {
    name: "Sentry",
    root: `${site.replace(/\/api\/0$/, "")}/api/0`,
    headers: { authorization: `Bearer ${token}` },
    login: LOGIN,
    signal,
    organization: settings.sentry.organization || env.SENTRY_ORG?.trim() || undefined,
  };
}
