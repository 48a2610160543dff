import { RESTART, unavailable } from "../../../base/errors.js";
import { inheritedEnvironment } from "../../../base/process/environment.js";
import { type Caller, rootOf, type Service, tokenIn } from "../http/service.js";

const LOGIN = `set RAILWAY_API_TOKEN to an account or workspace token, or RAILWAY_TOKEN to a project token, ${RESTART}`;

export type Railway = Service & { isProjectToken: boolean };

/** As with Railway's own command, a project token comes first. */
export function railwayOf({ settings, signal, hide }: Caller): Railway {
  const env = inheritedEnvironment();
  const project = tokenIn(env, "RAILWAY_TOKEN");
  const token = project ?? tokenIn(env, "RAILWAY_API_TOKEN");
  if (!token) throw unavailable("neither RAILWAY_API_TOKEN nor RAILWAY_TOKEN is set", LOGIN);
  hide([token]);
  return {
    name: "Railway",
    root: rootOf(settings.railway.api_url || "https://backboard.railway.com/graphql/v2", "[railway] api_url"),
    headers: project ? { "project-access-token": token } : { authorization: `Bearer ${token}` },
    login: `check that the token may see this; if need be, to ${LOGIN}`,
    signal,
    isProjectToken: project !== undefined,
  };
}
