import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import { nameOf, optionalText } from "../http/fields.js";
import { graphql } from "../http/http.js";
import { pick } from "../http/names.js";
import { edgesOf, PAGE_INFO, type Paging } from "../http/paging.js";
import type { Railway } from "./connector.js";
import { projectsOf } from "./projects.js";

export const DEPLOYMENT =
  "id status createdAt staticUrl canRedeploy canRollback meta service { name } environment { name }";

export const deploymentShape = z
  .object({
    id: z.string(),
    service: nameOf,
    environment: nameOf,
    status: z.string(),
    createdAt: z.string(),
    canRedeploy: z.boolean(),
    canRollback: z.boolean(),
    staticUrl: optionalText,
    meta: z.object({ commitHash: optionalText, commitMessage: optionalText }).nullish().catch(undefined),
  })
  .transform(({ staticUrl, meta, ...rest }) => ({
    ...rest,
    domain: staticUrl,
    commit:
      meta?.commitHash &&
      `${meta.commitHash.slice(0, 7)} ${clip(meta.commitMessage?.split("\n")[0] ?? "", 100)}`.trim(),
  }));

export interface DeploymentLocation {
  project?: string | undefined;
  service?: string | undefined;
  environment?: string | undefined;
}

/**
 * Lists deployments, newest first. With `exact`, they must be of one service in one environment, which defaults to
 * production.
 */
export async function deploymentsIn(
  railway: Railway,
  location: DeploymentLocation,
  { limit, cursor }: Paging,
  exact = false,
) {
  const namesOf = ({ name, id }: { name: string; id: string }) => [name, id];
  const { id, services, environments } = pick("project", location.project, await projectsOf(railway), namesOf);
  const only = environments.length === 1 ? environments[0] : undefined;
  const production = exact ? environments.find(({ name }) => name === "production") : undefined;
  const environment = location.environment ?? (production ?? only)?.id;
  const input = {
    projectId: id,
    serviceId: location.service || exact ? pick("service", location.service, services, namesOf).id : undefined,
    environmentId: environment || exact ? pick("environment", environment, environments, namesOf).id : undefined,
  };
  const query = `query($input: DeploymentListInput!, $first: Int, $after: String) { deployments(input: $input, first: $first, after: $after) { ${PAGE_INFO} edges { node { ${DEPLOYMENT} } } } }`;
  return graphql(railway, query, { input, first: limit, after: cursor }, "deployments", edgesOf(deploymentShape));
}

/** Finds a deployment by its id. Without an id, finds the service's latest deployment that was not skipped. */
export async function findDeployment(
  railway: Railway,
  { deployment: id, ...location }: DeploymentLocation & { deployment?: string | undefined },
) {
  if (id) {
    const query = `query($id: String!) { deployment(id: $id) { ${DEPLOYMENT} } }`;
    return graphql(railway, query, { id }, "deployment", deploymentShape);
  }
  const { items } = await deploymentsIn(railway, location, { limit: 20 }, true);
  const latest = items.find(({ status }) => status !== "SKIPPED");
  if (latest) return latest;
  throw new ToolError("NOT_FOUND", "That service has no deployment in that environment.", {
    next: "See railway.deployments.",
  });
}

/** The statuses of a deployment that has gone live and has not been replaced. */
const LIVE_STATUSES = ["SUCCESS", "CRASHED", "SLEEPING"];

/**
 * Finds the deployment before the live one that Railway can still restore. A later one that failed to build never went
 * live, so it does not count.
 */
export async function previousDeployment(railway: Railway, location: DeploymentLocation) {
  const { items } = await deploymentsIn(railway, location, { limit: 100 }, true);
  const live = items.findIndex(({ status }) => LIVE_STATUSES.includes(status));
  const previous = items
    .slice(live + 1)
    .find(({ canRollback, status }) => canRollback && ["SUCCESS", "REMOVED"].includes(status));
  if (previous) return { ...previous, replaces: items[live] };
  throw new ToolError("NOT_FOUND", "That service has no earlier deployment that Railway can roll back to.", {
    next: "Railway keeps images for a limited time. railway.redeploy builds one from railway.deployments again.",
  });
}
