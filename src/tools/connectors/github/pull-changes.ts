import * as z from "zod";
import { defineTool } from "../../define.js";
import { withFields } from "../../preview-text.js";
import { createPull, getPull, presentPull, updatePull } from "./client/pulls.js";
import { commentOn } from "./conversation.js";
import { givenHead } from "./forks.js";
import { readRepository } from "./repository.js";
import { bodyInput, githubOf, pullInput, repoInput, targetOf } from "./target.js";

export const titleInput = z.string().regex(/\S/).max(256);

export const createPullTool = defineTool({
  name: "github.pr.create",
  description: "Open a pull request from any branch that is on GitHub already. For a task, use task.pr.",
  effect: "publish",
  input: z.strictObject({
    title: titleInput,
    head: z.string().min(1).describe("A branch, or OWNER:BRANCH."),
    base: z.string().optional().describe("By default, the default branch."),
    body: bodyInput.optional(),
    draft: z.boolean().optional(),
    ...repoInput,
  }),
  example: { title: "Retry failed uploads", head: "retry-uploads" },
  async plan({ repo, ...fields }, context) {
    const github = await githubOf(context, repo);
    return { github, fields: { ...fields, ...(await givenHead(context, github, fields.head, repo)) } };
  },
  preview: ({ github, fields }) => withFields(`Open a pull request in ${github.repository}.`, fields),
  async run({ github, fields: { base, ...fields } }) {
    const into = base ?? (await readRepository(github)).defaultBranch;
    return presentPull(await createPull(github, { ...fields, base: into }));
  },
});

export const updatePullTool = defineTool({
  name: "github.pr.update",
  description: "Retitle, rewrite, retarget, close or reopen a pull request, or mark a draft as ready.",
  effect: "publish",
  input: z
    .strictObject({
      ...pullInput,
      title: titleInput.optional(),
      body: bodyInput.optional().describe("Replaces the whole description."),
      base: z.string().optional(),
      state: z.enum(["open", "closed"]).optional(),
      draft: z.boolean().optional(),
    })
    .refine(
      ({ number: _number, repo: _repo, ...changes }) => Object.keys(changes).length > 0,
      "name something to change",
    ),
  example: { number: 12, draft: false },
  plan: async ({ number, repo, ...changes }, context) => ({ ...(await targetOf({ number, repo }, context)), changes }),
  preview: ({ github, number, changes }) =>
    withFields(`Change the pull request ${github.repository}#${number}.`, changes),
  run: async ({ github, number, changes }) =>
    presentPull(await updatePull(github, await getPull(github, number), changes)),
});

export const commentOnPull = defineTool({
  name: "github.pr.comment",
  description: "Add a comment to a pull request's conversation.",
  effect: "publish",
  input: z.strictObject({ body: bodyInput.regex(/\S/), ...pullInput }),
  example: { number: 12, body: "Rebased onto main." },
  plan: async (input, context) => ({ ...(await targetOf(input, context)), body: input.body }),
  preview: ({ github, number, body }) => `Comment on ${github.repository}#${number}:\n\n${body}`,
  run: ({ github, number, body }) => commentOn(github, number, body),
});
