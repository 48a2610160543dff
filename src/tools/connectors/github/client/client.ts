import * as z from "zod";
import { graphql, rest, send } from "../../http/http.js";
import { nextLink, type Page, type Paging } from "../../http/paging.js";
import type { Service } from "../../http/service.js";
import { path, type Request } from "../../http/transfer.js";

const ACCEPT = "application/vnd.github+json";
const PAGE_PARAMETERS = ["page", "per_page", "after", "before", "cursor", "since"];

const pageParametersIn = (parameters: URLSearchParams) =>
  [...parameters].filter(([key]) => PAGE_PARAMETERS.includes(key));

/** Builds a cursor from the Link header. It keeps only the paging parameters, so it cannot lead to another URL. */
export function cursorIn(headers: Headers): string | undefined {
  const next = nextLink(headers);
  return next && String(new URLSearchParams(pageParametersIn(next.searchParams)));
}

/** Turns a cursor back into query parameters. Anything other than a paging parameter is dropped. */
export const pageQueryOf = (cursor: string | undefined) =>
  Object.fromEntries(pageParametersIn(new URLSearchParams(cursor)));

/** Creates a client for one repository. Request paths are relative to /repos/OWNER/NAME. */
export function createGitHub(service: Service, repository: string) {
  const [owner = "", name = ""] = repository.split("/");
  const inRepository = (request: Request): Request => ({
    accept: ACCEPT,
    ...request,
    path: path`/repos/${owner}/${name}` + request.path,
  });
  const graph = { ...service, root: `${service.root.replace(/\/v3$/, "")}/graphql` };
  return {
    repository,
    owner,
    name,
    signal: service.signal,
    text: async (request: Request) => (await send(service, inRepository(request))).text,
    json: async <Data>(request: Request, shape: z.ZodType<Data>) =>
      (await rest(service, inRepository(request), shape)).data,
    async page<Item>(request: Request, { limit, cursor }: Paging, shape: z.ZodType<Item[]>): Promise<Page<Item>> {
      const query = { ...request.query, per_page: limit, ...pageQueryOf(cursor) };
      const { data, headers } = await rest(service, inRepository({ ...request, query }), shape);
      return { items: data, nextCursor: cursorIn(headers) };
    },
    graphql: <Data>(query: string, variables: object, field: string, shape: z.ZodType<Data>) =>
      graphql(graph, query, variables, field, shape),
  };
}

export type GitHub = ReturnType<typeof createGitHub>;

/** Parses a user into a login name. GitHub sends null for a deleted account, which its site shows as "ghost". */
export const loginOf = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? "ghost");
export const createdShape = z.object({ html_url: z.string() }).transform(({ html_url }) => ({ url: html_url }));
export const labelsShape = z
  .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
  .optional()
  .transform((labels) => (labels?.length ? labels : undefined));
