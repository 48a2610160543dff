import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { nameOf } from "../http/fields.js";
import { graphql } from "../http/http.js";
import { nodesOf } from "../http/paging.js";
import type { Service } from "../http/service.js";

export const ISSUE =
  "identifier title url priorityLabel updatedAt state { name } assignee { name } labels(first: 20) { nodes { name } }";

export const issueFields = z.object({
  identifier: z.string(),
  title: z.string(),
  url: z.string(),
  priorityLabel: z.string(),
  updatedAt: z.string(),
  state: nameOf,
  assignee: nameOf,
  labels: nodesOf(nameOf),
});

export function presentIssue(issue: z.output<typeof issueFields>) {
  const { identifier, title, state, assignee, priorityLabel, labels, updatedAt, url } = issue;
  return { id: identifier, title, state, assignee, priority: priorityLabel, labels: labels.items, updatedAt, url };
}

export const issueShape = issueFields.transform(presentIssue);

/** Extracts an identifier such as ENG-123 from the input, which may be the issue's URL. */
export const issueId = (given: string): string =>
  /(?:^|\/issue\/)([a-z][a-z\d]*-\d+)(?:[/?#]|$)/i.exec(given.trim())?.[1]?.toUpperCase() ?? given.trim();

export function findIssue(linear: Service, given: string) {
  const issue = z.object({
    id: z.string(),
    identifier: z.string(),
    title: z.string(),
    team: z.object({ id: z.string() }),
  });
  const query = "query($id: String!) { issue(id: $id) { id identifier title team { id } } }";
  return graphql(linear, query, { id: issueId(given) }, "issue", issue);
}

/**
 * Runs a mutation whose fields are aliased as `done: … { success made: … }`, and returns `made`. It checks `success`,
 * because Linear can decline a change without reporting an error.
 */
export async function mutate<Made>(linear: Service, mutation: string, variables: object, made: z.ZodType<Made>) {
  const outcome = z.object({ success: z.boolean(), made: made.nullish() });
  const done = await graphql(linear, mutation, variables, "done", outcome);
  if (done.success && done.made) return done.made;
  throw new ToolError("UPSTREAM_ERROR", "Linear declined the change, and gave no reason.", {
    next: "Check the issue with linear.view, and tell the user.",
  });
}
