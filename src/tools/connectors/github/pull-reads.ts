import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { splitDiff } from "../../../base/formats/diff-headers.js";
import { withoutSecretDiffs } from "../../../policy/secrets/secret-output.js";
import { defineTool } from "../../define.js";
import { listed, pagingInput } from "../http/paging.js";
import { path } from "../http/transfer.js";
import { waitingStateOf } from "./client/merging.js";
import { getSettledPull, presentPull, pullShape } from "./client/pulls.js";
import { commentsOn } from "./conversation.js";
import { givenHead } from "./forks.js";
import { changedFile } from "./repository.js";
import { githubOf, pullInput, repoInput, targetOf } from "./target.js";

export const listPulls = defineTool({
  name: "github.pr.list",
  description: "List the open or closed pull requests on GitHub.",
  effect: "read",
  input: z.strictObject({
    state: z.enum(["open", "closed", "all"]).default("open"),
    base: z.string().optional(),
    head: z.string().optional().describe("A branch, or OWNER:BRANCH."),
    ...repoInput,
    ...pagingInput,
  }),
  example: { state: "open" },
  keywords: "PRs",
  async run({ state, base, head, repo, ...paging }, context) {
    const github = await githubOf(context, repo);
    const from = head && (await givenHead(context, github, head, repo)).head;
    const query = { state, base, head: from && !from.includes(":") ? `${github.owner}:${from}` : from };
    const shape = z.array(pullShape.transform(presentPull));
    return listed("pullRequests", await github.page({ path: "/pulls", query }, paging, shape));
  },
});

export const viewPull = defineTool({
  name: "github.pr.view",
  description: "Show a pull request: its description, its conversation, and whether it can be merged.",
  effect: "read",
  input: z.strictObject({ ...pullInput, ...pagingInput }),
  example: { number: 12 },
  notes: "limit and cursor page its comments. Those on lines are in pr.reviews.",
  async run(input, context) {
    const { github, number } = await targetOf(input, context);
    const [pull, comments] = await Promise.all([getSettledPull(github, number), commentsOn(github, number, input)]);
    const waiting = pull.state === "open" && (await waitingStateOf(github, pull));
    const { head, state, mergeable, mergeable_state, changed_files, additions, deletions, body } = pull;
    return {
      ...presentPull(pull),
      headCommit: head.sha,
      ...(state === "open" && { mergeable: mergeable ?? "unknown", mergeState: mergeable_state }),
      ...waiting,
      changes: { files: changed_files, additions, deletions },
      ...comments,
      text: input.cursor ? "" : (body ?? ""),
    };
  },
});

export const diffPull = defineTool({
  name: "github.pr.diff",
  description: "Show the diff of a pull request.",
  effect: "read",
  input: z.strictObject({ ...pullInput, path: z.string().min(1).optional().describe("Only this file or folder.") }),
  example: { number: 12 },
  async run(input, context) {
    const { github, number } = await targetOf(input, context);
    const diff = await github
      .text({ path: path`/pulls/${number}`, accept: "application/vnd.github.diff" })
      .catch((error: unknown) => {
        if (!(error instanceof ToolError) || error.code !== "TOO_LARGE") throw error;
        throw new ToolError(error.code, error.message, {
          next: `Use pr.files, or task.start {"pr":${number}} and git.diff.`,
        });
      });
    const wanted = input.path?.replace(/^\.\/|\/+$/g, "").normalize();
    if (!wanted || wanted === ".") return { number, text: withoutSecretDiffs(diff) };
    const files = splitDiff(diff).filter(({ paths }) =>
      paths.some((each) => `${each.normalize()}/`.startsWith(`${wanted}/`)),
    );
    return {
      number,
      ...(files.length === 0 && { warnings: [`#${number} changes nothing at that path. pr.files lists its paths.`] }),
      text: withoutSecretDiffs(files.map(({ text }) => text).join("")),
    };
  },
});

export const pullFiles = defineTool({
  name: "github.pr.files",
  description: "List the paths that a pull request touches, with its lines added and deleted.",
  effect: "read",
  input: z.strictObject({ ...pullInput, ...pagingInput, limit: pagingInput.limit.unwrap().default(100) }),
  example: { number: 12 },
  notes: "GitHub lists at most 3,000.",
  async run(input, context) {
    const { github, number } = await targetOf(input, context);
    return listed("files", await github.page({ path: path`/pulls/${number}/files` }, input, z.array(changedFile)));
  },
});
