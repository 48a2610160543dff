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

/** The next page's entry in a Link header. Sentry always has one, and says whether it has results. */
export function nextLink(headers: Headers): URL | undefined {
  for (const [, address = "", attributes = ""] of (headers.get("link") ?? "").matchAll(/<([^<>]*)>([^<]*)/g)) {
    if (/rel="?next/.test(attributes) && !/results="?false/.test(attributes) && URL.canParse(address))
      return new URL(address);
  }
  return undefined;
}

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

const pageInfo = z
  .object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() })
  .transform(({ hasNextPage, endCursor }) => (hasNextPage && endCursor) || undefined);

/** A GraphQL connection that was asked for its `nodes`. */
export const nodesOf = <Item>(node: z.ZodType<Item>) =>
  z
    .object({ nodes: z.array(node.nullable()), pageInfo: pageInfo.optional() })
    .transform(
      (page): Page<Item> => ({ items: page.nodes.filter((item) => item !== null), nextCursor: page.pageInfo }),
    );

/** One that was asked for its `edges`. */
export const edgesOf = <Item>(node: z.ZodType<Item>) =>
  z
    .object({ edges: z.array(z.object({ node })), pageInfo: pageInfo.optional() })
    .transform((page): Page<Item> => ({ items: page.edges.map((edge) => edge.node), nextCursor: page.pageInfo }));

/** Every page, up to a cursor that comes again or a limit. `nextCursor` stays where that limit ended it. */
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

/** A page as a tool's data, under the name of what it lists. */
export function listed<const Key extends string, Item>(key: Key, { items, nextCursor }: Page<Item>) {
  // A computed key is typed as any string.
  return { ...({ [key]: items } as Record<Key, Item[]>), ...(nextCursor && { nextCursor }) };
}

/** What is left of a list that was read whole, from the item that `cursor` names. */
export function fromCursor<Item>(all: Item[], cursor: string | undefined, idOf: (item: Item) => string): Item[] {
  const start = cursor ? all.findIndex((item) => idOf(item) === cursor) : 0;
  if (start >= 0) return all.slice(start);
  throw new ToolError("NOT_FOUND", "That cursor is of no page of this list.", { next: "Start again without it." });
}
