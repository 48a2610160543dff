import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { defineTool } from "../../define.js";
import { optionalText } from "../http/fields.js";
import { pick } from "../http/names.js";
import { allPages, listed, pagingInput } from "../http/paging.js";
import { path } from "../http/transfer.js";
import { findIssue, issueShape, openSentry } from "./client.js";
import { eventShape, tagsShape } from "./event.js";

const organizationInput = {
  organization: z
    .string()
    .regex(/^[\w-]+$/)
    .optional()
    .describe("Its slug, where the token has several."),
};
const issueInput = {
  id: z.string().min(1).max(2000).describe("A short id such as SHOP-4F, a number, or the issue's address."),
  ...organizationInput,
};
const project = z.object({ id: z.string(), slug: z.string(), name: z.string(), platform: optionalText });

const projects = defineTool({
  name: "sentry.projects",
  description: "List the projects in Sentry.",
  effect: "read",
  input: z.strictObject({ ...organizationInput, ...pagingInput }),
  example: {},
  async run({ organization, limit, cursor }, context) {
    const sentry = await openSentry(context, organization);
    return listed("projects", await sentry.page({ path: "/projects/", query: { per_page: limit, cursor } }, project));
  },
});

const search = defineTool({
  name: "sentry.search",
  description: "Find production errors and crashes in Sentry.",
  effect: "read",
  input: z.strictObject({
    query: z.string().max(1000).default("is:unresolved").describe("In Sentry's search syntax. An empty one finds all."),
    project: z.string().optional(),
    environment: z.string().optional(),
    period: z
      .string()
      .regex(/^\d+[mhdw]$/)
      .default("14d"),
    sort: z.enum(["date", "new", "freq", "user"]).default("date"),
    ...organizationInput,
    ...pagingInput,
  }),
  example: { query: "is:unresolved TypeError", period: "24h" },
  keywords: "issues exceptions",
  async run({ organization, project: name, period, ...query }, context) {
    const sentry = await openSentry(context, organization);
    const all = name
      ? await allPages((cursor) => sentry.page({ path: "/projects/", query: { cursor } }, project))
      : undefined;
    // To Sentry, -1 means all projects. Without a project, it would search only those of the user's teams.
    const id = all ? pick("project", name, all.items, (each) => [each.slug, each.name, each.id]).id : -1;
    const request = { path: "/issues/", query: { ...query, project: id, statsPeriod: period } };
    const shape = issueShape.transform(({ summary }) => summary);
    return listed("issues", await sentry.page(request, shape));
  },
});

const view = defineTool({
  name: "sentry.issue",
  description: "Read a Sentry error, with its latest event as a compact stack trace.",
  effect: "read",
  input: z.strictObject({
    ...issueInput,
    event: z.string().regex(/^\w+$/).optional().describe("An event's id, oldest or recommended."),
  }),
  example: { id: "SHOP-4F" },
  keywords: "exception traceback",
  async run(input, context) {
    const { sentry, number, summary, event } = await findIssue(context, input);
    const wanted = input.event ?? event ?? "latest";
    const details = await sentry
      .json({ path: path`/issues/${number}/events/${wanted}/` }, eventShape)
      .catch((error: unknown) => {
        if (wanted === "latest" && error instanceof ToolError && error.code === "NOT_FOUND")
          return { text: "Its events have expired." };
        throw error;
      });
    return { ...summary, ...details };
  },
});

const occurrence = z
  .object({ eventID: z.string(), dateCreated: z.string(), title: z.string(), tags: tagsShape })
  .transform(({ eventID, dateCreated, title, tags }) => ({ id: eventID, at: dateCreated, title, ...tags }));

const events = defineTool({
  name: "sentry.events",
  description: "List the occurrences of a Sentry error, each with its release and environment.",
  effect: "read",
  input: z.strictObject({ ...issueInput, query: z.string().max(1000).optional(), ...pagingInput }),
  example: { id: "SHOP-4F" },
  async run({ query, limit, cursor, ...input }, context) {
    const { sentry, number } = await findIssue(context, input);
    const request = { path: path`/issues/${number}/events/`, query: { query, per_page: limit, cursor } };
    return listed("events", await sentry.page(request, occurrence));
  },
});

const resolve = defineTool({
  name: "sentry.resolve",
  description: "Mark one Sentry error as resolved, now or in the next release.",
  effect: "publish",
  input: z.strictObject({ ...issueInput, inNextRelease: z.boolean().optional() }),
  example: { id: "SHOP-4F", inNextRelease: true },
  plan: async (input, context) => ({ ...(await findIssue(context, input)), inNextRelease: input.inNextRelease }),
  preview: ({ summary: { id, title, project: slug }, inNextRelease }) =>
    `Resolve the Sentry issue ${id} of ${slug}${inNextRelease ? ", in the next release" : ""}:\n${title}`,
  async run({ sentry, number, summary, inNextRelease }) {
    const body = { status: inNextRelease ? "resolvedInNextRelease" : "resolved" };
    const request = { method: "PUT", path: path`/issues/${number}/`, body };
    const { status } = await sentry.json(request, z.object({ status: z.string() }));
    return { id: summary.id, status };
  },
});

export default [projects, search, view, events, resolve];
