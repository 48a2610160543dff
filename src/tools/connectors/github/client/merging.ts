import * as z from "zod";
import { messageOf } from "../../../../base/errors.js";
import { optionalText } from "../../http/fields.js";
import { ReplyError } from "../../http/http.js";
import { checksOf } from "./checks.js";
import type { GitHub } from "./client.js";
import type { Pull } from "./pulls.js";
import { countUnresolved, queryPull } from "./threads.js";

/** Returns what may block a pull request's merge: its checks, its review decision and its unresolved threads. */
export async function mergeStatusOf(github: GitHub, { number, head }: Pull) {
  const [{ state }, { reviewDecision }, unresolvedThreads] = await Promise.all([
    checksOf(github, head.sha),
    queryPull(github, number, "reviewDecision", z.object({ reviewDecision: optionalText })),
    countUnresolved(github, number),
  ]);
  return { checks: state, review: reviewDecision?.toLowerCase(), unresolvedThreads };
}

const queueShape = z.object({ isMergeQueueEnabled: z.boolean(), isInMergeQueue: z.boolean() });
type Queue = z.output<typeof queueShape>;

/** Whether a pull request's base has a merge queue, and whether the pull request is in it. */
export const queueOf = (github: GitHub, number: number): Promise<Queue> =>
  queryPull(github, number, "isMergeQueueEnabled isInMergeQueue", queueShape).catch((error: unknown) => {
    // A server from before merge queues lacks these fields, and a proxy for the REST API lacks GraphQL.
    if (error instanceof ReplyError && (error.reply.status === 404 || /MergeQueue/.test(error.message)))
      return { isMergeQueueEnabled: false, isInMergeQueue: false };
    throw error;
  });

/** The fields of a result that say that GitHub is going to merge an open pull request. */
export async function waitingStateOf(github: GitHub, { number, auto_merge }: Pull) {
  const queue: { queued?: boolean; warnings?: string[] } = await queueOf(github, number).then(
    ({ isInMergeQueue }) => (isInMergeQueue ? { queued: true } : {}),
    (error: unknown) => ({ warnings: [`Whether it is in a merge queue is not known: ${messageOf(error)}`] }),
  );
  return { ...queue, ...(auto_merge && { autoMerge: true }) };
}

/** Adds a pull request to its merge queue, unless its head has moved. Returns its position there. */
export async function enqueue(github: GitHub, { node_id: id, head }: Pull): Promise<number | undefined> {
  const mutation =
    "mutation($id: ID!, $head: GitObjectID) { done: enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { mergeQueueEntry { position } } }";
  const shape = z.object({ mergeQueueEntry: z.object({ position: z.number() }).nullable() });
  return (await github.graphql(mutation, { id, head: head.sha }, "done", shape)).mergeQueueEntry?.position;
}

/** Turns auto-merge on, unless the pull request's head has moved. */
export async function enableAutoMerge(github: GitHub, { node_id: id, head }: Pull, method: string): Promise<void> {
  const mutation =
    "mutation($id: ID!, $head: GitObjectID, $method: PullRequestMergeMethod) { done: enablePullRequestAutoMerge(input: { pullRequestId: $id, expectedHeadOid: $head, mergeMethod: $method }) { clientMutationId } }";
  await github.graphql(mutation, { id, head: head.sha, method: method.toUpperCase() }, "done", z.object({}));
}

export async function disableAutoMerge(github: GitHub, { node_id: id }: Pull): Promise<void> {
  const mutation =
    "mutation($id: ID!) { done: disablePullRequestAutoMerge(input: { pullRequestId: $id }) { clientMutationId } }";
  await github.graphql(mutation, { id }, "done", z.object({}));
}
