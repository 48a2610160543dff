import * as z from "zod";
import { clip } from "../../../../base/text.js";
import { maybe } from "../../http/fields.js";
import { allPages, nodesOf, PAGE_INFO } from "../../http/paging.js";
import { type GitHub, loginOf } from "./client.js";

const comment = z
  .object({ author: loginOf, body: z.string() })
  .transform(({ author, body }) => ({ author, text: clip(body, 4000) }));

const thread = z
  .object({
    id: z.string(),
    isResolved: z.boolean(),
    isOutdated: z.boolean(),
    path: z.string(),
    line: maybe(z.number()),
    originalLine: maybe(z.number()),
    first: nodesOf(comment),
    latest: z.object({ totalCount: z.number(), nodes: z.array(comment) }),
  })
  .transform(({ id, isResolved, isOutdated, path, line, originalLine, first, latest: { totalCount, nodes } }) => ({
    thread: id,
    path,
    line: line ?? originalLine,
    ...(isResolved && { resolved: true }),
    ...(isOutdated && { outdated: true }),
    comments: totalCount > nodes.length ? [...first.items, ...nodes] : nodes,
    ...(totalCount > nodes.length + 1 && { commentsLeftOut: totalCount - nodes.length - 1 }),
  }));

/** Queries `fields` of one pull request. With `paging`, the fields can use the variable `$after`. */
export async function queryPull<Data>(
  github: GitHub,
  number: number,
  fields: string,
  shape: z.ZodType<Data>,
  paging?: object,
) {
  const query = `query($owner: String!, $name: String!, $number: Int!${paging ? ", $after: String" : ""}) { repository(owner: $owner, name: $name) { pullRequest(number: $number) { ${fields} } } }`;
  const variables = { owner: github.owner, name: github.name, number, ...paging };
  return (await github.graphql(query, variables, "repository", z.object({ pullRequest: shape }))).pullRequest;
}

function allThreads<Item>(github: GitHub, number: number, fields: string, shape: z.ZodType<Item>) {
  const threads = `reviewThreads(first: 100, after: $after) { ${PAGE_INFO} nodes { ${fields} } }`;
  const page = z.object({ reviewThreads: nodesOf(shape) });
  return allPages(async (after) => (await queryPull(github, number, threads, page, { after })).reviewThreads);
}

/** Reads all review threads of a pull request, because GitHub cannot filter them by whether they are resolved. */
export async function threadsOf(github: GitHub, number: number) {
  const commentNodes = "nodes { author { login } body }";
  const fields = `id isResolved isOutdated path line originalLine first: comments(first: 1) { ${commentNodes} } latest: comments(last: 20) { totalCount ${commentNodes} }`;
  return (await allThreads(github, number, fields, thread)).items;
}

export async function countUnresolved(github: GitHub, number: number): Promise<number> {
  const { items } = await allThreads(github, number, "isResolved", z.object({ isResolved: z.boolean() }));
  return items.filter(({ isResolved }) => !isResolved).length;
}

/** Describes a thread by its file and first comment, because its id means nothing to a person who must approve. */
export async function describeThread(github: GitHub, id: string): Promise<string> {
  const query = `query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread { path pullRequest { url } comments(first: 1) { nodes { author { login } body } } } } }`;
  const shape = z.object({ path: z.string(), pullRequest: z.object({ url: z.string() }), comments: nodesOf(comment) });
  const { path, pullRequest, comments } = await github.graphql(query, { id }, "node", shape);
  return `the thread on ${path} in ${pullRequest.url}, where ${comments.items[0]?.author} wrote "${clip(comments.items[0]?.text ?? "", 300)}"`;
}

export async function replyTo(github: GitHub, id: string, body: string): Promise<{ url: string }> {
  const mutation = `mutation($id: ID!, $body: String!) { reply: addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $id, body: $body }) { comment { url } } }`;
  const shape = z.object({ comment: z.object({ url: z.string() }) });
  return (await github.graphql(mutation, { id, body }, "reply", shape)).comment;
}

export async function resolveThread(github: GitHub, id: string): Promise<{ resolved: boolean }> {
  const mutation =
    "mutation($id: ID!) { done: resolveReviewThread(input: { threadId: $id }) { thread { resolved: isResolved } } }";
  const shape = z.object({ thread: z.object({ resolved: z.boolean() }) });
  return (await github.graphql(mutation, { id }, "done", shape)).thread;
}
