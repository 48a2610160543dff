import * as z from "zod";
import { named } from "../http/fields.js";
import { graphql } from "../http/http.js";
import { pick } from "../http/names.js";
import { allPages, nodesOf, PAGE_INFO, type Paging } from "../http/paging.js";
import type { Service } from "../http/service.js";

const teamShape = named.extend({ key: z.string() });

/** A list in Linear's GraphQL API. For example, the `field` "teams" has the `type` "Team", and takes a `TeamFilter`. */
export interface Listing<Item> {
  field: string;
  type: string;
  selection: string;
  shape: z.ZodType<Item>;
}

export function pageOf<Item>(
  linear: Service,
  { field, type, selection, shape }: Listing<Item>,
  filter: object | undefined,
  { limit, cursor }: Paging,
) {
  const query = `query($filter: ${type}Filter, $first: Int, $after: String) { page: ${field}(filter: $filter, first: $first, after: $after) { ${PAGE_INFO} nodes { ${selection} } } }`;
  return graphql(linear, query, { filter, first: limit, after: cursor }, "page", nodesOf(shape));
}

const all = async <Item>(linear: Service, listing: Listing<Item>, filter?: object) =>
  (await allPages((cursor) => pageOf(linear, listing, filter, { limit: 250, cursor }))).items;

const ofTeam = (id: string) => ({ team: { id: { eq: id } } });
const byName = ({ name }: { name: string }) => [name];

export async function findTeam(linear: Service, given: string | undefined) {
  const teams = await all(linear, { field: "teams", type: "Team", selection: "id key name", shape: teamShape });
  return pick("team", given, teams, ({ key, name }) => [key, name]);
}

export async function findState(linear: Service, team: string, given: string): Promise<string> {
  const listing = { field: "workflowStates", type: "WorkflowState", selection: "id name", shape: named };
  return pick("state", given, await all(linear, listing, ofTeam(team)), byName).id;
}

/** Finds the ids of labels, among the team's and the workspace's. If both have a name, the team's label is used. */
export async function findLabels(linear: Service, team: string, given: string[]): Promise<string[]> {
  if (given.length === 0) return [];
  const shape = named.extend({ team: z.object({ id: z.string() }).nullable() });
  const listing = { field: "issueLabels", type: "IssueLabel", selection: "id name team { id }", shape };
  const labels = await all(linear, listing, { or: [ofTeam(team), { team: { null: true } }] });
  const own = new Set(labels.flatMap((label) => (label.team ? label.name.toLowerCase() : [])));
  const usable = labels.filter((label) => label.team || !own.has(label.name.toLowerCase()));
  return given.map((name) => pick("label", name, usable, byName).id);
}

export async function findProject(linear: Service, given: string): Promise<string> {
  const projects = await all(linear, { field: "projects", type: "Project", selection: "id name", shape: named });
  return pick("project", given, projects, ({ name, id }) => [name, id]).id;
}

/** Finds a user's id by name, email or "me". Returns null for "none", which means unassigned. */
export async function findUser(linear: Service, given: string): Promise<string | null> {
  if (/^(none|nobody|)$/i.test(given)) return null;
  if (/^me$/i.test(given)) return (await graphql(linear, "query { viewer { id name } }", {}, "viewer", named)).id;
  const shape = named.extend({ displayName: z.string(), email: z.string() });
  const users = await all(linear, { field: "users", type: "User", selection: "id name displayName email", shape });
  return pick("user", given.replace(/^@/, ""), users, ({ name, displayName, email }) => [name, displayName, email]).id;
}
