import { vi } from "vitest";
import { publishedSchema } from "./schemas.js";
import { connection, Refusal, standIn } from "./stand-in.js";

const KEY = "a-key-for-linear";
const AT = "2026-01-05T10:00:00.000Z";
const named = (...names) => names.map((name) => ({ id: `id-${name}`, name }));

/** Starts a fake Linear with one team and an issue for each title. It filters only by title text and assignee. */
export async function linearWith(...titles) {
  const states = named("Todo", "In Progress", "Done");
  const team = { id: "id-eng", key: "ENG", name: "Engineering", states: connection(states) };
  const users = named("Developer", "Tester").map((each) => ({
    ...each,
    displayName: each.name.slice(0, 3),
    email: `${each.name}@example.com`,
  }));
  const labels = [...named("Bug", "Chore"), { id: "own-bug", name: "bug", team }];
  const projects = [
    {
      ...named("Checkout")[0],
      status: { name: "Started" },
      progress: 0.254,
      url: "https://linear.app/acme/project/checkout",
    },
  ];
  const issues = [];
  const byId = (all, id) => all.find((each) => each.id === id);
  function node(issue) {
    return {
      ...issue,
      team,
      url: `https://linear.app/acme/issue/${issue.identifier}/title`,
      branchName: `${issue.identifier.toLowerCase()}-fix`,
      updatedAt: AT,
      priorityLabel: ["No priority", "Urgent", "High", "Medium", "Low"][issue.priority ?? 0],
      state: byId(states, issue.stateId) ?? states[0],
      assignee: byId(users, issue.assigneeId),
      project: byId(projects, issue.projectId),
      labels: connection(labels.filter(({ id }) => issue.labelIds.includes(id))),
      children: connection([]),
      attachments: connection([]),
      comments: connection(issue.said.map((body) => ({ body, createdAt: AT, user: users[0] }))),
    };
  }
  function find(id) {
    const issue = issues.find((each) => [each.id, each.identifier].includes(id));
    if (!issue) throw new Refusal("Entity not found: Issue");
    return issue;
  }
  const add = (input) =>
    issues[
      issues.push({
        id: `id-${issues.length}`,
        identifier: `ENG-${issues.length + 1}`,
        labelIds: [],
        said: [],
        ...input,
      }) - 1
    ];
  const matching = ({ term = "", filter, ...paging }) =>
    connection(
      issues
        .filter(
          ({ title, assigneeId }) => title.includes(term) && [undefined, assigneeId].includes(filter?.assignee?.id?.eq),
        )
        .map(node),
    )(paging);
  for (const title of titles) add({ title, description: `About ${title}` });
  const graph = {
    viewer: users[0],
    users: connection(users),
    teams: connection([team]),
    projects: connection(projects),
    workflowStates: connection(states),
    issueLabels: connection(labels),
    issues: matching,
    searchIssues: matching,
    issue: ({ id }) => node(find(id)),
    issueCreate: ({ input }) => ({ success: true, issue: node(add(input)) }),
    issueUpdate({ id, input }) {
      const issue = Object.assign(find(id), input);
      issue.labelIds = [...issue.labelIds, ...(input.addedLabelIds ?? [])].filter(
        (label) => !input.removedLabelIds?.includes(label),
      );
      return { success: true, issue: node(issue) };
    },
    commentCreate: ({ input }) => ({
      success: true,
      comment: { url: `https://linear.app/acme#${find(input.issueId).said.push(input.body)}` },
    }),
  };
  const server = await standIn({
    graph,
    schema: publishedSchema("linear.graphql"),
    isAuthorized: ({ authorization }) => authorization === KEY,
  });
  vi.stubEnv("LINEAR_API_KEY", `${KEY}\n`);
  return { ...server, issues, settings: `[linear]\napi_url = "${server.url}/graphql"\n` };
}
