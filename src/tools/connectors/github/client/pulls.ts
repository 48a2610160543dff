import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { path } from "../../http/transfer.js";
import { type GitHub, labelsShape, loginOf } from "./client.js";

/** GitHub computes `mergeable` only after a first request, and returns null until then. Retry after these delays. */
const MERGEABLE_DELAYS_MS = [300, 1000];

const side = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ full_name: z.string() }).nullish() });

export const pullShape = z
  .object({
    number: z.number(),
    node_id: z.string(),
    title: z.string(),
    body: z.string().nullish(),
    state: z.string(),
    draft: z.boolean().optional(),
    html_url: z.string(),
    user: loginOf,
    labels: labelsShape,
    head: side,
    base: side,
    created_at: z.string(),
    updated_at: z.string(),
    merged_at: z.string().nullish(),
    auto_merge: z.object({}).nullish(),
    mergeable: z.boolean().nullish(),
    mergeable_state: z.string().optional(),
    changed_files: z.number().optional(),
    additions: z.number().optional(),
    deletions: z.number().optional(),
  })
  .transform((pull) => ({ ...pull, state: pull.merged_at ? "merged" : pull.state }));

export type Pull = z.output<typeof pullShape>;

export function presentPull({ number, title, state, draft, user, head, base, labels, updated_at, html_url }: Pull) {
  return {
    number,
    title,
    state,
    ...(draft && { draft }),
    author: user,
    head: head.ref,
    base: base.ref,
    labels,
    updatedAt: updated_at,
    url: html_url,
  };
}

export const getPull = (github: GitHub, number: number): Promise<Pull> =>
  github.json({ path: path`/pulls/${number}` }, pullShape);

/** Gets a pull request, and waits briefly for GitHub to work out whether it can be merged. */
export async function getSettledPull(github: GitHub, number: number): Promise<Pull> {
  let pull = await getPull(github, number);
  for (const pause of MERGEABLE_DELAYS_MS) {
    if (pull.state !== "open" || pull.mergeable !== null) break;
    await sleep(pause, undefined, { signal: github.signal });
    pull = await getPull(github, number);
  }
  return pull;
}

/** Lists the pull requests from `branch` of the repository `from` (OWNER/NAME), newest first. */
export async function pullsFrom(github: GitHub, from: string, branch: string): Promise<Pull[]> {
  const query = { head: `${from.split("/")[0]}:${branch}`, state: "all", sort: "created", direction: "desc" };
  const { items } = await github.page({ path: "/pulls", query }, { limit: 20 }, z.array(pullShape));
  return items.filter(({ head }) => head.ref === branch);
}

export const createPull = (
  github: GitHub,
  body: {
    title: string;
    head: string;
    head_repo?: string;
    base: string;
    body?: string | undefined;
    draft?: boolean | undefined;
  },
) => github.json({ method: "POST", path: "/pulls", body }, pullShape);

export interface PullChanges {
  title?: string | undefined;
  body?: string | undefined;
  base?: string | undefined;
  state?: string | undefined;
  draft?: boolean | undefined;
}

/** Updates a pull request. The draft state is changed through GraphQL, because the REST API cannot change it. */
export async function updatePull(github: GitHub, pull: Pull, { draft, ...body }: PullChanges): Promise<Pull> {
  const changed = Object.values(body).some((value) => value !== undefined)
    ? await github.json({ method: "PATCH", path: path`/pulls/${pull.number}`, body }, pullShape)
    : pull;
  if (draft === undefined || draft === Boolean(pull.draft)) return changed;
  const mutation = draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
  const query = `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`;
  await github.graphql(query, { id: pull.node_id }, mutation, z.unknown().optional());
  return { ...changed, draft };
}
