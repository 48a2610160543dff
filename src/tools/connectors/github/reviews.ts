import * as z from "zod";
import { clip } from "../../../base/text.js";
import { defineTool } from "../../define.js";
import { withFields } from "../../preview-text.js";
import { allPages, fromCursor, listed, pagingInput } from "../http/paging.js";
import { path } from "../http/transfer.js";
import { createdShape, loginOf } from "./client/client.js";
import { getPull } from "./client/pulls.js";
import { describeThread, replyTo, resolveThread, threadsOf } from "./client/threads.js";
import { bodyInput, githubOf, pullInput, repoInput, targetOf } from "./target.js";

const MAX_REVIEWS = 20;

const review = z
  .object({ user: loginOf, state: z.string(), body: z.string().nullish() })
  .transform(({ user, state, body }) => ({ author: user, state: state.toLowerCase(), text: clip(body ?? "", 4000) }));

export const listReviews = defineTool({
  name: "github.pr.reviews",
  description:
    "Show what reviewers said about a pull request: their verdicts, and the unresolved threads on its lines.",
  effect: "read",
  input: z.strictObject({
    ...pullInput,
    resolved: z.boolean().optional().describe("Also the resolved threads."),
    ...pagingInput,
  }),
  example: { number: 12 },
  keywords: "feedback requested changes",
  async run({ resolved, limit, cursor, ...input }, context) {
    const { github, number } = await targetOf(input, context);
    const [reviews, all] = await Promise.all([
      allPages((page) =>
        github.page({ path: path`/pulls/${number}/reviews` }, { limit: 100, cursor: page }, z.array(review)),
      ),
      threadsOf(github, number),
    ]);
    // The cursor is a thread's id and not an offset, because offsets shift as threads are resolved.
    const left = fromCursor(all, cursor, ({ thread }) => thread).filter((each) => resolved || !each.resolved);
    return {
      number,
      // Leave out empty "commented" reviews: GitHub creates one for every reply in a thread.
      reviews: cursor
        ? []
        : reviews.items.filter(({ state, text }) => text || state !== "commented").slice(-MAX_REVIEWS),
      unresolved: all.filter((each) => !each.resolved).length,
      ...listed("threads", { items: left.slice(0, limit), nextCursor: left[limit]?.thread }),
    };
  },
});

const threadInput = { thread: z.string().min(1).max(200).describe("From pr.reviews."), ...repoInput };

export const reply = defineTool({
  name: "github.thread.reply",
  description: "Answer a reviewer in a pull request's thread, and resolve it if asked.",
  effect: "publish",
  input: z.strictObject({ body: bodyInput.regex(/\S/), resolve: z.boolean().optional(), ...threadInput }),
  example: { thread: "PRRT_kwDOA", body: "Done in the last commit.", resolve: true },
  footprint: ({ resolve }) => (resolve ? { standsFor: ["github.thread.resolve"] } : {}),
  preview: async ({ thread, body, resolve, repo }, context) =>
    `Reply to${resolve ? " and resolve" : ""} ${await describeThread(await githubOf(context, repo), thread)}:\n\n${body}`,
  async run({ thread, body, resolve, repo }, context) {
    const github = await githubOf(context, repo);
    const posted = await replyTo(github, thread, body);
    // The reply is already posted, so a failure to resolve the thread is only a warning.
    const unresolved = (error: Error) => ({ resolved: false, warnings: [error.message] });
    return { ...posted, ...(resolve && (await resolveThread(github, thread).catch(unresolved))) };
  },
});

export const resolve = defineTool({
  name: "github.thread.resolve",
  description: "Mark a pull request's thread as resolved.",
  effect: "publish",
  input: z.strictObject(threadInput),
  example: { thread: "PRRT_kwDOA" },
  preview: async ({ thread, repo }, context) =>
    `Resolve ${await describeThread(await githubOf(context, repo), thread)}.`,
  run: async ({ thread, repo }, context) => resolveThread(await githubOf(context, repo), thread),
});

export const submit = defineTool({
  name: "github.review.submit",
  description: "Submit a verdict on a pull request: approve, request changes or comment, with remarks on lines.",
  effect: "publish",
  input: z
    .strictObject({
      event: z.enum(["comment", "approve", "request_changes"]),
      body: bodyInput.optional(),
      comments: z
        .array(z.strictObject({ path: z.string(), line: z.int().min(1), body: bodyInput }))
        .max(100)
        .optional(),
      ...pullInput,
    })
    .refine(({ event, body }) => event === "approve" || body?.trim(), "body is needed, unless it approves"),
  example: {
    number: 12,
    event: "comment",
    body: "One question.",
    comments: [{ path: "src/a.ts", line: 4, body: "Why?" }],
  },
  notes: "A line is one of the new version, within the diff.",
  async plan({ event, body, comments, ...input }, context) {
    const { github, number } = await targetOf(input, context);
    return { github, number, commit: (await getPull(github, number)).head.sha, event, body, comments };
  },
  preview: ({ github, number, commit, ...review }) =>
    withFields(`Review ${github.repository}#${number} at ${commit}.`, review),
  run({ github, number, commit, event, body, comments }) {
    const fields = { event: event.toUpperCase(), body, comments, commit_id: commit };
    return github.json({ method: "POST", path: path`/pulls/${number}/reviews`, body: fields }, createdShape);
  },
});
