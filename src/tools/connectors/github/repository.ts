import * as z from "zod";
import { clip } from "../../../base/text.js";
import { defineTool } from "../../define.js";
import { optionalText } from "../http/fields.js";
import { path } from "../http/transfer.js";
import type { GitHub } from "./client/client.js";
import { githubOf, repoInput } from "./target.js";

const MAX_COMMITS = 50;
const MAX_FILES = 100;

const repository = z
  .object({
    full_name: z.string(),
    description: optionalText,
    default_branch: z.string(),
    private: z.boolean(),
    archived: z.boolean().optional(),
    html_url: z.string(),
    parent: z.object({ full_name: z.string() }).nullish(),
    permissions: z.object({ push: z.boolean() }).optional(),
    allow_squash_merge: z.boolean().optional(),
    allow_merge_commit: z.boolean().optional(),
    allow_auto_merge: z.boolean().optional(),
    allow_rebase_merge: z.boolean().optional(),
  })
  .transform((found) => {
    const allowed = {
      squash: found.allow_squash_merge,
      merge: found.allow_merge_commit,
      rebase: found.allow_rebase_merge,
    };
    return {
      repo: found.full_name,
      description: found.description,
      defaultBranch: found.default_branch,
      private: found.private,
      ...(found.archived && { archived: true }),
      forkOf: found.parent?.full_name,
      canPush: found.permissions?.push,
      mergeMethods: Object.entries(allowed).flatMap(([method, allows]) => (allows === false ? [] : method)),
      allowsAutoMerge: found.allow_auto_merge,
      url: found.html_url,
    };
  });

export const changedFile = z
  .object({
    filename: z.string(),
    previous_filename: optionalText,
    status: z.string(),
    additions: z.number(),
    deletions: z.number(),
  })
  .transform(({ filename, previous_filename, ...rest }) => ({ path: filename, from: previous_filename, ...rest }));

export const readRepository = (github: GitHub) => github.json({ path: "" }, repository);

export const viewRepository = defineTool({
  name: "github.repo.view",
  description: "Show a GitHub repository: its default branch, visibility and allowed ways to merge.",
  effect: "read",
  input: z.strictObject(repoInput),
  example: {},
  run: async ({ repo }, context) => readRepository(await githubOf(context, repo)),
});

const comparison = z.object({
  ahead_by: z.number(),
  behind_by: z.number(),
  html_url: z.string(),
  commits: z.array(z.object({ sha: z.string(), commit: z.object({ message: z.string() }) })),
  files: z.array(changedFile).default([]),
});

export const compare = defineTool({
  name: "github.branch.compare",
  description: "Say how far one ref on GitHub is ahead of and behind another, with the commits between.",
  effect: "read",
  input: z.strictObject({ base: z.string().min(1).max(300), head: z.string().min(1).max(300), ...repoInput }),
  example: { base: "main", head: "stream/billing" },
  notes: `It lists the last ${MAX_COMMITS} commits and the first ${MAX_FILES} files; git.log and git.diff have all.`,
  async run({ base, head, repo }, context) {
    const github = await githubOf(context, repo);
    const request = { path: path`/compare/${`${base}...${head}`}` };
    const { ahead_by, behind_by, commits, files, html_url } = await github.json(request, comparison);
    return {
      ahead: ahead_by,
      behind: behind_by,
      commits: commits
        .slice(-MAX_COMMITS)
        .map(({ sha, commit }) => `${sha.slice(0, 7)} ${clip(commit.message.split("\n")[0] ?? "", 120)}`),
      files: files.slice(0, MAX_FILES),
      ...(files.length > MAX_FILES && { moreFiles: true }),
      url: html_url,
    };
  },
});
