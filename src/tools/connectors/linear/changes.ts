import * as z from "zod";
import { defineTool } from "../../define.js";
import { withFields } from "../../preview-text.js";
import type { Service } from "../http/service.js";
import { linearConnector } from "./connector.js";
import { findLabels, findProject, findState, findTeam, findUser } from "./directory.js";
import { findIssue, ISSUE, issueShape, mutate } from "./issues.js";
import { idInput } from "./reads.js";

/** Each priority's index is Linear's number for it. */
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

/** Turns names into Linear's ids. This runs before the user is asked, so that a misspelt name wastes no approval. */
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

export const create = defineTool({
  name: "linear.create",
  description: "Create a Linear ticket.",
  effect: "publish",
  input: createInput,
  example: { title: "Uploads fail over 2 GB", team: "ENG", labels: ["Bug"] },
  keywords: "new issue",
  async plan(given, context) {
    const { team: named, parent, ...rest } = given;
    const linear = linearConnector.connect(context);
    const team = await findTeam(linear, named);
    const parentId = parent ? (await findIssue(linear, parent)).id : undefined;
    return { given, linear, team, input: { ...(await inputOf(linear, team.id, rest)), teamId: team.id, parentId } };
  },
  preview: ({ given, team }) => withFields(`Create a Linear issue in ${team.name}.`, given),
  run({ linear, input }) {
    const mutation = `mutation($input: IssueCreateInput!) { done: issueCreate(input: $input) { success made: issue { ${ISSUE} } } }`;
    return mutate(linear, mutation, { input }, issueShape);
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

export const update = defineTool({
  name: "linear.update",
  description: "Set a Linear ticket's state, assignee, labels, priority, project or wording, all by name.",
  effect: "publish",
  input: updateInput,
  example: { id: "ENG-123", state: "In Progress", assignee: "me" },
  keywords: "issue assign move mark status in progress done close",
  async plan(given, context) {
    const { id, addLabels, removeLabels, ...rest } = given;
    const linear = linearConnector.connect(context);
    const issue = await findIssue(linear, id);
    const [input, addedLabelIds, removedLabelIds] = await Promise.all([
      inputOf(linear, issue.team.id, rest),
      addLabels && findLabels(linear, issue.team.id, addLabels),
      removeLabels && findLabels(linear, issue.team.id, removeLabels),
    ]);
    return { given, linear, issue, input: { ...input, addedLabelIds, removedLabelIds } };
  },
  preview: ({ given, issue }) =>
    withFields(`Change the Linear issue ${issue.identifier} (${issue.title}).`, { ...given, id: undefined }),
  run({ linear, issue, input }) {
    const mutation = `mutation($id: String!, $input: IssueUpdateInput!) { done: issueUpdate(id: $id, input: $input) { success made: issue { ${ISSUE} } } }`;
    return mutate(linear, mutation, { id: issue.id, input }, issueShape);
  },
});

export const comment = defineTool({
  name: "linear.comment",
  description: "Comment on a Linear ticket.",
  effect: "publish",
  input: z.strictObject({ id: idInput, body: z.string().regex(/\S/).max(100_000) }),
  example: { id: "ENG-123", body: "The pull request is open." },
  plan: async ({ id, body }, context) => ({ body, issue: await findIssue(linearConnector.connect(context), id) }),
  preview: ({ issue, body }) => `Comment on the Linear issue ${issue.identifier} (${issue.title}):\n\n${body}`,
  run({ issue, body }, context) {
    const mutation =
      "mutation($input: CommentCreateInput!) { done: commentCreate(input: $input) { success made: comment { url } } }";
    const input = { issueId: issue.id, body };
    return mutate(linearConnector.connect(context), mutation, { input }, z.object({ url: z.string() }));
  },
});
