import * as z from "zod";
import { ReplyError, rest } from "../http/http.js";
import { allPages, nextLink } from "../http/paging.js";
import type { Service } from "../http/service.js";

export const isSentryCloud = (host: string) => /(^|\.)sentry\.io$/.test(host);

export const cursorIn = (headers: Headers) => nextLink(headers)?.searchParams.get("cursor") ?? undefined;

/**
 * Returns the API root of the region at `address`, if that belongs to the Sentry at `root`: it must be a subdomain, with
 * the same scheme and port. The address comes from a reply, and any other host must not get the token.
 */
export function regionRoot(root: string, address: string): string | undefined {
  const own = new URL(root);
  const region = URL.parse(address);
  const domain = isSentryCloud(own.hostname) ? "sentry.io" : own.hostname;
  const belongs =
    region?.protocol === own.protocol && region.port === own.port && region.hostname.endsWith(`.${domain}`);
  return belongs ? region.origin + own.pathname : undefined;
}

/** Lists the regions in which the token's user has an organization. */
async function regionsOf(service: Service): Promise<string[]> {
  const shape = z.object({ regions: z.array(z.object({ url: z.string() })) });
  // The address of one of Sentry's own regions does not serve the routes about users.
  const root = service.root.replace(/^https:\/\/[\w-]+\.sentry\.io(?=\/)/, "https://sentry.io");
  try {
    const { data } = await rest({ ...service, root }, { path: "/users/me/regions/" }, shape);
    return data.regions.flatMap(({ url }) => regionRoot(service.root, url) ?? []);
  } catch (error) {
    // A self-hosted Sentry may lack the route, and an integration's token has no user.
    if (error instanceof ReplyError && [401, 403, 404].includes(error.reply.status)) return [];
    throw error;
  }
}

/** Lists the token's organizations, each with the API root that serves it. One address lists only its own region. */
export async function organizationsOf(service: Service): Promise<{ slug: string; root: string }[]> {
  const roots = new Set([service.root, ...(await regionsOf(service))]);
  const lists = [...roots].map(async (root) => {
    const shape = z.array(z.object({ slug: z.string() }).transform(({ slug }) => ({ slug, root })));
    const { items } = await allPages(async (cursor) => {
      const { data, headers } = await rest({ ...service, root }, { path: "/organizations/", query: { cursor } }, shape);
      return { items: data, nextCursor: cursorIn(headers) };
    });
    return items;
  });
  return [...new Map((await Promise.all(lists)).flat().map((each) => [each.slug, each])).values()];
}
