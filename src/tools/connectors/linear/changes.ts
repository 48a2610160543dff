import * as z from "zod";
import { defineTool } from "../../define.js";
import { oncePerCall, withFields } from "../../shown.js";
import type { Service } from "../http/service.js";
import { findLabels, findProject, findState, findTeam, findUser } from "./directory.js";
import { findIssue, ISSUE, issueShape, mutate } from "./issues.js";
import { idInput } from "./reads.js";
import { linearOf } from "./service.js";

/** By Linear's numbers for them. */
const PRIORITIES = ["none", "urgent", "high", "medium", "low"] as const;

const title = z.string().regex(/\S/).max(255);
const labels = z.array(z.string()).max(50).optional();
const fields = z.strictObject({
  title: title.optional(),
  description: z.string().max(100_000).optional(),
  state: z.string().optional(),
  assignee: z.string().optional().describe('A name, an email, "me" or "none".'),
  labels,
  priority: z.enum(PRIORITIES).optional(),
  project: z.string().optional(),
});

/** Names become ids before anyone is asked, so that a slip costs no approval. */
async function inputOf(
  linear: Service,
  team: string,
  { state, assignee, labels: names, priority, project, ...texts }: z.output<typeof fields>,
) {
  const [stateId, assigneeId, labelIds, projectId] = await Promise.all([
    state === undefined ? undefined : findState(linear, team, state),
    assignee === undefined ? undefined : findUser(linear, assignee),
    names && findLabels(linear, team, names),
    project === undefined ? undefined : findProject(linear, project),
  ]);
  return { ...texts, stateId, assigneeId, labelIds, projectId, priority: priority && PRIORITIES.indexOf(priority) };
}

const createInput = fields.extend({
  title,
  team: z.string().optional().describe("Its key or name; not needed where there is only one."),
  parent: z.string().optional(),
});

const creation = oncePerCall(async ({ team: given, parent, ...rest }: z.output<typeof createInput>, context) => {
  const linear = linearOf(context);
  const team = await findTeam(linear, given);
  const parentId = parent ? (await findIssue(linear, parent)).id : undefined;
  return { team, input: { ...(await inputOf(linear, team.id, rest)), teamId: team.id, parentId } };
});

export const create = defineTool({
  name: "linear.create",
  description: "Create a Linear ticket.",
  effect: "publish",
  input: createInput,
  example: { title: "Uploads fail over 2 GB", team: "ENG", labels: ["Bug"] },
  keywords: "new issue",
  preview: async (input, context) =>
    withFields(`Create a Linear issue in ${(await creation(input, context)).team.name}.`, input),
  async run(given, context) {
    const mutation = `mutation($input: IssueCreateInput!) { done: issueCreate(input: $input) { success made: issue { ${ISSUE} } } }`;
    return mutate(linearOf(context), mutation, { input: (await creation(given, context)).input }, issueShape);
  },
});

const updateInput = z
  .strictObject({
    id: idInput,
    ...fields.shape,
    labels: labels.describe("Replaces all of its labels."),
    addLabels: labels,
    removeLabels: labels,
  })
  .refine((input) => Object.keys(input).length > 1, "name something to change")
  .refine(
    (input) => !input.labels || !(input.addLabels ?? input.removeLabels),
    "give labels, or addLabels and removeLabels",
  );

const change = oncePerCall(async ({ id, addLabels, removeLabels, ...rest }: z.output<typeof updateInput>, context) => {
  const linear = linearOf(context);
  const issue = await findIssue(linear, id);
  const [input, addedLabelIds, removedLabelIds] = await Promise.all([
    inputOf(linear, issue.team.id, rest),
    addLabels && findLabels(linear, issue.team.id, addLabels),
    removeLabels && findLabels(linear, issue.team.id, removeLabels),
  ]);
  return { issue, input: { ...input, addedLabelIds, removedLabelIds } };
});

export const update = defineTool({
  name: "linear.update",
  description: "Set a Linear ticket's state, assignee, labels, priority, project or wording, all by name.",
  effect: "publish",
  input: updateInput,
  example: { id: "ENG-123", state: "In Progress", assignee: "me" },
  keywords: "issue assign move mark status in progress done close",
  async preview(input, context) {
    const { issue } = await change(input, context);
    return withFields(`Change the Linear issue ${issue.identifier} (${issue.title}).`, { ...input, id: undefined });
  },
  async run(given, context) {
    const { issue, input } = await change(given, context);
    const mutation = `mutation($id: String!, $input: IssueUpdateInput!) { done: issueUpdate(id: $id, input: $input) { success made: issue { ${ISSUE} } } }`;
    return mutate(linearOf(context), mutation, { id: issue.id, input }, issueShape);
  },
});

const commented = oncePerCall((id: string, context) => findIssue(linearOf(context), id));

export const comment = defineTool({
  name: "linear.comment",
  description: "Comment on a Linear ticket.",
  effect: "publish",
  input: z.strictObject({ id: idInput, body: z.string().regex(/\S/).max(100_000) }),
  example: { id: "ENG-123", body: "The pull request is open." },
  async preview({ id, body }, context) {
    const issue = await commented(id, context);
    return `Comment on the Linear issue ${issue.identifier} (${issue.title}):\n\n${body}`;
  },
  async run({ id, body }, context) {
    const mutation =
      "mutation($input: CommentCreateInput!) { done: commentCreate(input: $input) { success made: comment { url } } }";
    const input = { issueId: (await commented(id, context)).id, body };
    return mutate(linearOf(context), mutation, { input }, z.object({ url: z.string() }));
  },
});
