import * as z from "zod";
import { clip } from "../../../base/text.js";
import { defineTool } from "../../define.js";
import { maybe, nameOf, optionalText } from "../http/fields.js";
import { graphql } from "../http/http.js";
import { listed, nodesOf, PAGE_INFO, pagingInput } from "../http/paging.js";
import { linearConnector } from "./connector.js";
import { findTeam, findUser, pageOf } from "./directory.js";
import { ISSUE, issueFields, issueId, issueShape, presentIssue } from "./issues.js";

export const idInput = z.string().min(1).max(500).describe("Such as ENG-123, or the issue's address.");

const isNamed = (name: string | undefined) => (name ? { name: { eqIgnoreCase: name } } : undefined);

export const search = defineTool({
  name: "linear.search",
  description: "Find Linear tickets by words, team, state, assignee, label or project.",
  effect: "read",
  input: z.strictObject({
    query: z.string().max(500).optional(),
    team: z.string().optional(),
    state: z.string().optional().describe('A state\'s name, or "open" for all that are not done or cancelled.'),
    assignee: z.string().optional().describe('A name, an email, "me" or "none".'),
    label: z.string().optional(),
    project: z.string().optional(),
    ...pagingInput,
  }),
  example: { assignee: "me", state: "open" },
  keywords: "issues backlog assigned",
  async run({ query, team, state, assignee, label, project, ...paging }, context) {
    const linear = linearConnector.connect(context);
    const user = assignee === undefined ? undefined : await findUser(linear, assignee);
    const filter = {
      team: team ? { id: { eq: (await findTeam(linear, team)).id } } : undefined,
      state:
        state?.toLowerCase() === "open" ? { type: { nin: ["completed", "canceled", "duplicate"] } } : isNamed(state),
      assignee: user === null ? { null: true } : user && { id: { eq: user } },
      labels: label ? { some: isNamed(label) } : undefined,
      project: isNamed(project),
    };
    const listing = { field: "issues", type: "Issue", selection: ISSUE, shape: issueShape };
    if (!query?.trim()) return listed("issues", await pageOf(linear, listing, filter, paging));
    const text = `query($term: String!, $filter: IssueFilter, $first: Int, $after: String) { page: searchIssues(term: $term, filter: $filter, first: $first, after: $after) { ${PAGE_INFO} nodes { ${ISSUE} } } }`;
    const variables = { term: query, filter, first: paging.limit, after: paging.cursor };
    return listed("issues", await graphql(linear, text, variables, "page", nodesOf(issueShape)));
  },
});

const related = z
  .object({ identifier: z.string(), title: z.string() })
  .transform(({ identifier, title }) => `${identifier} ${title}`);
const comment = z
  .object({
    user: nameOf,
    botActor: z.object({ name: optionalText }).nullish(),
    externalUser: nameOf,
    createdAt: z.string(),
    body: z.string(),
  })
  .transform(({ user, botActor, externalUser, createdAt, body }) => ({
    author: user ?? externalUser ?? botActor?.name,
    at: createdAt,
    text: clip(body, 4000),
  }));

const detailed = issueFields.extend({
  description: optionalText,
  branchName: z.string(),
  project: nameOf,
  parent: maybe(related),
  children: nodesOf(related),
  attachments: nodesOf(z.object({ title: z.string(), url: z.string() })),
  comments: nodesOf(comment),
});

export const view = defineTool({
  name: "linear.view",
  description: "Read a Linear ticket with its comments, links and suggested branch name.",
  effect: "read",
  input: z.strictObject({ id: idInput, ...pagingInput }),
  example: { id: "ENG-123" },
  notes: "limit and cursor page its comments.",
  keywords: "issue",
  async run({ id, limit, cursor }, context) {
    const query = `query($id: String!, $first: Int, $after: String) { issue(id: $id) {
      ${ISSUE} description branchName project { name } parent { identifier title }
      children(first: 50) { nodes { identifier title } }
      attachments(first: 20) { nodes { title url } }
      comments(first: $first, after: $after) { ${PAGE_INFO} nodes { body createdAt user { name } botActor { name } externalUser { name } } }
    } }`;
    const variables = { id: issueId(id), first: limit, after: cursor };
    const issue = await graphql(linearConnector.connect(context), query, variables, "issue", detailed);
    const { branchName, project, parent, children, attachments, comments, description = "" } = issue;
    return {
      ...presentIssue(issue),
      branch: branchName,
      project,
      parent,
      ...(children.items.length > 0 && { children: children.items }),
      ...(attachments.items.length > 0 && { links: attachments.items }),
      ...listed("comments", { ...comments, items: comments.items.toSorted((a, b) => a.at.localeCompare(b.at)) }),
      text: cursor ? "" : description,
    };
  },
});

export const teams = defineTool({
  name: "linear.teams",
  description: "List Linear's teams, each with its workflow states.",
  effect: "read",
  input: z.strictObject(pagingInput),
  example: {},
  async run(paging, context) {
    const shape = z.object({
      key: z.string(),
      name: z.string(),
      states: nodesOf(nameOf).transform(({ items }) => items),
    });
    const listing = { field: "teams", type: "Team", selection: "key name states(first: 50) { nodes { name } }", shape };
    return listed("teams", await pageOf(linearConnector.connect(context), listing, undefined, paging));
  },
});

export const projects = defineTool({
  name: "linear.projects",
  description: "List Linear's projects, with their lead and progress.",
  effect: "read",
  input: z.strictObject({ team: z.string().optional(), ...pagingInput }),
  example: { team: "ENG" },
  keywords: "roadmap",
  async run({ team, ...paging }, context) {
    const linear = linearConnector.connect(context);
    const progress = z.number().transform((share) => `${Math.round(share * 100)}%`);
    const shape = z.object({
      name: z.string(),
      status: nameOf,
      lead: nameOf,
      progress,
      targetDate: optionalText,
      url: z.string(),
    });
    const listing = {
      field: "projects",
      type: "Project",
      selection: "name status { name } lead { name } progress targetDate url",
      shape,
    };
    const filter = team ? { accessibleTeams: { some: { id: { eq: (await findTeam(linear, team)).id } } } } : undefined;
    return listed("projects", await pageOf(linear, listing, filter, paging));
  },
});
