import { listGrants, revokeGrant } from "../../../policy/grants.js";
import { describeCover } from "../../../portal/approvals/wording.js";
import { notFound } from "./reply.js";
import type { Served } from "./repositories.js";
import type { GrantSummary } from "./wire.js";

export function readGrants(repositories: Served[]): GrantSummary[] {
  const grants = repositories.flatMap(({ id: repository, portal }) =>
    listGrants(portal.repository).map(({ id, task, covers, grantedAt }) => ({
      id,
      repository,
      task,
      allows: covers.map(describeCover),
      grantedAt: Date.parse(grantedAt),
    })),
  );
  // A grant for all of a person's repositories is listed in each.
  return [...new Map(grants.map((grant) => [grant.id, grant])).values()];
}

export function revoke(repositories: Served[], id: string): object {
  if (!repositories.some(({ portal }) => revokeGrant(portal.repository, id))) throw notFound("grant");
  return {};
}
