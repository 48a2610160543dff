import { AND_RESTART_HOST, unavailable } from "../../../base/errors.js";
import { inheritedEnvironment } from "../../../base/process/environment.js";
import { text, trustedOnly } from "../../../base/settings/setting.js";
import { defineConnector } from "../connector.js";
import { rootOf, type Service, tokenIn } from "../http/service.js";

const LOGIN = `set RAILWAY_API_TOKEN to an account or workspace token, or RAILWAY_TOKEN to a project token, ${AND_RESTART_HOST}`;

export type Railway = Service & { isProjectToken: boolean };

export const railwayConnector = defineConnector({
  name: "railway",
  variables: ["RAILWAY_API_TOKEN", "RAILWAY_TOKEN"],
  settings: {
    api_url: trustedOnly(text("The GraphQL endpoint. By default, https://backboard.railway.com/graphql/v2.")),
  },
  /** If both tokens are set, the project token is used, as in Railway's own CLI. */
  connect(settings, { signal, hide }): Railway {
    const env = inheritedEnvironment();
    const project = tokenIn(env, "RAILWAY_TOKEN");
    const token = project ?? tokenIn(env, "RAILWAY_API_TOKEN");
    if (!token) throw unavailable("neither RAILWAY_API_TOKEN nor RAILWAY_TOKEN is set", LOGIN);
    hide([token]);
    return {
      name: "Railway",
      root: rootOf(settings.api_url || "https://backboard.railway.com/graphql/v2", "[railway] api_url"),
      headers: project ? { "project-access-token": token } : { authorization: `Bearer ${token}` },
      login: `check that the token may see this; if need be, to ${LOGIN}`,
      signal,
      isProjectToken: project !== undefined,
    };
  },
});
