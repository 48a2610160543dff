import { AND_RESTART_HOST, unavailable } from "../../../base/errors.js";
import { inheritedEnvironment } from "../../../base/process/environment.js";
import { text, trustedOnly } from "../../../base/settings/setting.js";
import { defineConnector } from "../connector.js";
import { rootOf, type Service, tokenIn } from "../http/service.js";

const LOGIN = `set SENTRY_AUTH_TOKEN to a personal token with the scopes org:read, project:read, event:read and event:write, ${AND_RESTART_HOST}`;

export const sentryConnector = defineConnector({
  name: "sentry",
  variables: ["SENTRY_AUTH_TOKEN", "SENTRY_ORG", "SENTRY_URL"],
  settings: {
    url: trustedOnly(text("A region's or your own Sentry. By default, SENTRY_URL or https://sentry.io.")),
    organization: text("The organization's slug. By default, SENTRY_ORG or the token's only one."),
  },
  connect(settings, { signal, hide }): Service & { organization: string | undefined } {
    const env = inheritedEnvironment();
    const token = tokenIn(env, "SENTRY_AUTH_TOKEN");
    if (!token) throw unavailable("SENTRY_AUTH_TOKEN is not set", LOGIN);
    hide([token]);
    const site = rootOf(settings.url || env.SENTRY_URL || "https://sentry.io", "[sentry] url");
    return {
      name: "Sentry",
      root: `${site.replace(/\/api\/0$/, "")}/api/0`,
      headers: { authorization: `Bearer ${token}` },
      login: LOGIN,
      signal,
      organization: settings.organization || env.SENTRY_ORG?.trim() || undefined,
    };
  },
});
