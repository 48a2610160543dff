import * as z from "zod";
import { named } from "../http/fields.js";
import { graphql } from "../http/http.js";
import { allPages, edgesOf, PAGE_INFO } from "../http/paging.js";
import type { Railway } from "./connector.js";

const namedItems = edgesOf(named).transform(({ items }) => items);
const project = named.extend({ services: namedItems, environments: namedItems });

const SERVICES = "services { edges { node { id name } } }";

/** Lists the projects that the token can access. A project token can access only one environment of one project. */
export async function projectsOf(railway: Railway): Promise<z.output<typeof project>[]> {
  if (railway.isProjectToken) {
    const query = `query { projectToken { project { id name ${SERVICES} } environment { id name } } }`;
    const shape = z.object({ project: project.omit({ environments: true }), environment: named });
    const projectToken = await graphql(railway, query, {}, "projectToken", shape);
    return [{ ...projectToken.project, environments: [projectToken.environment] }];
  }
  const tokenShape = z.object({ workspaces: z.array(named) });
  const apiToken = await graphql(railway, "query { apiToken { workspaces { id name } } }", {}, "apiToken", tokenShape);
  const query = `query($workspace: String, $after: String) { projects(workspaceId: $workspace, first: 100, after: $after) { ${PAGE_INFO} edges { node { id name ${SERVICES} environments { edges { node { id name } } } } } } }`;
  const inWorkspace = ({ id }: { id: string }) =>
    allPages((after) => graphql(railway, query, { workspace: id, after }, "projects", edgesOf(project)));
  return (await Promise.all(apiToken.workspaces.map(inWorkspace))).flatMap(({ items }) => items);
}
