import * as z from "zod";
import { defineTool } from "../../define.js";
import { withFields } from "../../preview-text.js";
import { listed, pagingInput } from "../http/paging.js";
import { path } from "../http/transfer.js";
import { labelsShape, loginOf } from "./client/client.js";
import { commentOn, commentsOn } from "./conversation.js";
import { titleInput } from "./pull-changes.js";
import { bodyInput, githubOf, numberInput, repoInput } from "./target.js";

const issue = z.object({
  number: z.number(),
  title: z.string(),
  state: z.string(),
  body: z.string().nullish(),
  user: loginOf,
  labels: labelsShape,
  assignees: z.array(loginOf).nullish(),
  updated_at: z.string(),
  html_url: z.string(),
  pull_request: z.unknown().optional(),
});

function presentIssue({ number, title, state, user, labels, assignees, updated_at, html_url }: z.output<typeof issue>) {
  return {
    number,
    title,
    state,
    author: user,
    labels,
    ...(assignees?.length && { assignees }),
    updatedAt: updated_at,
    url: html_url,
  };
}

export const listIssues = defineTool({
  name: "github.issue.list",
  description: "List the open or closed issues on GitHub.",
  effect: "read",
  input: z.strictObject({
    state: z.enum(["open", "closed", "all"]).default("open"),
    labels: z.array(z.string()).optional(),
    assignee: z.string().optional(),
    ...repoInput,
    ...pagingInput,
  }),
  example: { labels: ["bug"] },
  keywords: "bugs",
  notes: "GitHub counts pull requests towards limit, so a page may be short, or empty, and still have a nextCursor.",
  async run({ state, labels, assignee, repo, ...paging }, context) {
    const onlyIssues = z
      .array(issue)
      .transform((all) => all.filter(({ pull_request }) => !pull_request).map(presentIssue));
    const query = { state, labels: labels?.join(), assignee };
    return listed("issues", await (await githubOf(context, repo)).page({ path: "/issues", query }, paging, onlyIssues));
  },
});

export const viewIssue = defineTool({
  name: "github.issue.view",
  description: "Show a GitHub issue with its comments.",
  effect: "read",
  input: z.strictObject({ number: numberInput, ...repoInput, ...pagingInput }),
  example: { number: 7 },
  async run({ number, repo, ...paging }, context) {
    const github = await githubOf(context, repo);
    const [found, comments] = await Promise.all([
      github.json({ path: path`/issues/${number}` }, issue),
      commentsOn(github, number, paging),
    ]);
    return { ...presentIssue(found), ...comments, text: paging.cursor ? "" : (found.body ?? "") };
  },
});

export const createIssue = defineTool({
  name: "github.issue.create",
  description: "Open a new issue on GitHub.",
  effect: "publish",
  input: z.strictObject({
    title: titleInput,
    body: bodyInput.optional(),
    labels: z.array(z.string()).optional(),
    assignees: z.array(z.string()).optional(),
    ...repoInput,
  }),
  example: { title: "Uploads fail over 2 GB", labels: ["bug"] },
  keywords: "report bug",
  preview: async ({ repo, ...fields }, context) =>
    withFields(`Open an issue in ${(await githubOf(context, repo)).repository}.`, fields),
  run: async ({ repo, ...body }, context) =>
    presentIssue(await (await githubOf(context, repo)).json({ method: "POST", path: "/issues", body }, issue)),
});

export const commentOnIssue = defineTool({
  name: "github.issue.comment",
  description: "Add a comment to a GitHub issue.",
  effect: "publish",
  input: z.strictObject({ number: numberInput, body: bodyInput.regex(/\S/), ...repoInput }),
  example: { number: 7, body: "Mended in #12." },
  preview: async ({ number, body, repo }, context) =>
    `Comment on ${(await githubOf(context, repo)).repository}#${number}:\n\n${body}`,
  run: async ({ number, body, repo }, context) => commentOn(await githubOf(context, repo), number, body),
});
