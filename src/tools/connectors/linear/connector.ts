import { AND_RESTART_HOST, unavailable } from "../../../base/errors.js";
import { inheritedEnvironment } from "../../../base/process/environment.js";
import { text, trustedOnly } from "../../../base/settings/setting.js";
import { defineConnector } from "../connector.js";
import { rootOf, type Service, tokenIn } from "../http/service.js";

const LOGIN = `set LINEAR_API_KEY to a key from Linear's Settings, under Security & access, ${AND_RESTART_HOST}`;

export const linearConnector = defineConnector({
  name: "linear",
  variables: ["LINEAR_API_KEY"],
  settings: {
    api_url: trustedOnly(text("The GraphQL endpoint. By default, https://api.linear.app/graphql.")),
  },
  connect(settings, { signal, hide }): Service {
    const token = tokenIn(inheritedEnvironment(), "LINEAR_API_KEY");
    if (!token) throw unavailable("LINEAR_API_KEY is not set", LOGIN);
    hide([token]);
    return {
      name: "Linear",
      root: rootOf(settings.api_url || "https://api.linear.app/graphql", "[linear] api_url"),
      // Only an OAuth token takes "Bearer". Linear refuses an API key with that prefix.
      headers: { authorization: token.startsWith("lin_oauth_") ? `Bearer ${token}` : token },
      login: LOGIN,
      signal,
    };
  },
});
