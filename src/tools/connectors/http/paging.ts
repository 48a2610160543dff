import * as z from "zod";
import { ToolError } from "../../../base/errors.js";

const MAX_PAGES = 30;

export interface Page<Item> {
  items: Item[];
  nextCursor?: string | undefined;
}

export interface Paging {
  limit: number;
  cursor?: string | undefined;
}

export const pagingInput = {
  limit: z.int().min(1).max(100).default(20),
  cursor: z.string().max(1000).optional().describe("The nextCursor of the page before."),
};

/** Returns the next page's URL from a Link header. Sentry always sends one, with results="false" on the last page. */
export function nextLink(headers: Headers, base?: URL): URL | undefined {
  for (const [, address = "", attributes = ""] of (headers.get("link") ?? "").matchAll(/<([^<>]*)>([^<]*)/g)) {
    if (/rel="?next/.test(attributes) && !/results="?false/.test(attributes) && URL.canParse(address, base?.href))
      return new URL(address, base);
  }
  return undefined;
}

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

const pageInfo = z
  .object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() })
  .transform(({ hasNextPage, endCursor }) => (hasNextPage && endCursor) || undefined);

/** Parses a GraphQL connection that was queried for its `nodes` into a page. */
export const nodesOf = <Item>(node: z.ZodType<Item>) =>
  z
    .object({ nodes: z.array(node.nullable()), pageInfo: pageInfo.optional() })
    .transform(
      (page): Page<Item> => ({ items: page.nodes.filter((item) => item !== null), nextCursor: page.pageInfo }),
    );

/** Parses a GraphQL connection that was queried for its `edges` into a page. */
export const edgesOf = <Item>(node: z.ZodType<Item>) =>
  z
    .object({ edges: z.array(z.object({ node })), pageInfo: pageInfo.optional() })
    .transform((page): Page<Item> => ({ items: page.edges.map((edge) => edge.node), nextCursor: page.pageInfo }));

/** Loads all pages. Stops early if a cursor repeats, or after `MAX_PAGES`; only the latter returns a `nextCursor`. */
export async function allPages<Item>(load: (cursor: string | undefined) => Promise<Page<Item>>): Promise<Page<Item>> {
  const items: Item[] = [];
  const seen: Set<string | undefined> = new Set();
  let cursor: string | undefined;
  while (seen.size < MAX_PAGES) {
    seen.add(cursor);
    const page = await load(cursor);
    items.push(...page.items);
    cursor = page.nextCursor;
    if (seen.has(cursor)) return { items };
  }
  return { items, nextCursor: cursor };
}

/** Turns a page into a tool's data, such as `{ issues: [...], nextCursor }` for the key "issues". */
export function listed<const Key extends string, Item>(key: Key, { items, nextCursor }: Page<Item>) {
  // The cast is needed because TypeScript widens a computed key to `string`.
  return { ...({ [key]: items } as Record<Key, Item[]>), ...(nextCursor && { nextCursor }) };
}

/** Pages through a list that is already in memory: returns the items from the one whose id is `cursor` onwards. */
export function fromCursor<Item>(all: Item[], cursor: string | undefined, idOf: (item: Item) => string): Item[] {
  const start = cursor ? all.findIndex((item) => idOf(item) === cursor) : 0;
  if (start >= 0) return all.slice(start);
  throw new ToolError("NOT_FOUND", "That cursor is of no page of this list.", { next: "Start again without it." });
}
