import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import type { CheckoutContext } from "../../tool-context.js";
import { optionalText } from "../http/fields.js";
import { rest } from "../http/http.js";
import { pick } from "../http/names.js";
import type { Page } from "../http/paging.js";
import { path, type Request } from "../http/transfer.js";
import { sentryConnector } from "./connector.js";
import { cursorIn, isSentryCloud, organizationsOf } from "./regions.js";

/**
 * Creates a client for one organization. Request paths are relative to /organizations/SLUG, and must end in a slash.
 */
export async function openSentry(context: CheckoutContext, named: string | undefined) {
  const service = sentryConnector.connect(context);
  const slug = named ?? service.organization;
  const lookUp = async () => pick("organization", slug, await organizationsOf(service), (each) => [each.slug]);
  let organization = slug ? { slug, root: service.root } : await lookUp();
  let isLookedUp = !slug;
  async function send<Data>(request: Request, shape: z.ZodType<Data>): Promise<{ data: Data; headers: Headers }> {
    const { root } = organization;
    try {
      return await rest(
        { ...service, root },
        { ...request, path: path`/organizations/${organization.slug}` + request.path },
        shape,
      );
    } catch (error) {
      if (isLookedUp || !(error instanceof ToolError) || error.code !== "NOT_FOUND") throw error;
      // sentry.io forwards a request to the organization's region, but one region does not know another's.
      isLookedUp = true;
      organization = await lookUp().catch(() => organization);
      if (organization.root === root) throw error;
      return send(request, shape);
    }
  }
  return {
    json: async <Data>(request: Request, shape: z.ZodType<Data>) => (await send(request, shape)).data,
    async page<Item>(request: Request, item: z.ZodType<Item>): Promise<Page<Item>> {
      const { data, headers } = await send(request, z.array(item));
      return { items: data, nextCursor: cursorIn(headers) };
    },
  };
}

export const issueShape = z
  .object({
    id: z.string(),
    shortId: z.string(),
    title: z.string(),
    culprit: optionalText,
    level: optionalText,
    status: z.string(),
    project: z.object({ slug: z.string() }).transform(({ slug }) => slug),
    count: z.coerce.number().optional(),
    userCount: z.number().optional(),
    firstSeen: optionalText,
    lastSeen: optionalText,
    permalink: optionalText,
  })
  .transform(({ id, shortId, count, userCount, permalink, ...rest }) => ({
    number: id,
    summary: { id: shortId, ...rest, events: count, users: userCount, url: permalink },
  }));

/** Parses an issue's URL. The URL's host is only compared with the configured Sentry, and never gets a request. */
function readAddress({ hostname, pathname }: URL, context: CheckoutContext) {
  const own = new URL(sentryConnector.connect(context).root).hostname;
  const [, id, event] = /\/issues\/([\w-]+)(?:\/events\/(\w+))?/.exec(pathname) ?? [];
  if (!id || (hostname !== own && !(isSentryCloud(hostname) && isSentryCloud(own))))
    throw new ToolError("VALIDATION_ERROR", `${clip(hostname + pathname, 200)} is no issue's address on ${own}.`, {
      next: "Pass its short id; or, for another Sentry, ask the user to set [sentry] url.",
    });
  const organization =
    /\/organizations\/([\w-]+)/.exec(pathname)?.[1] ?? /^(?!(?:us|de|www)\.)([\w-]+)\.sentry\.io$/.exec(hostname)?.[1];
  return { id, event, organization };
}

/** Finds an issue by its number, its short id (such as SHOP-4F) or its URL. */
export async function findIssue(context: CheckoutContext, given: { id: string; organization?: string | undefined }) {
  const text = given.id.trim();
  const { id, event, organization } =
    /^https?:/i.test(text) && URL.canParse(text)
      ? readAddress(new URL(text), context)
      : { id: text, event: undefined, organization: undefined };
  const sentry = await openSentry(context, organization ?? given.organization);
  const number = /^\d+$/.test(id)
    ? id
    : (await sentry.json({ path: path`/shortids/${id.toUpperCase()}/` }, z.object({ groupId: z.string() }))).groupId;
  return { sentry, event, ...(await sentry.json({ path: path`/issues/${number}/` }, issueShape)) };
}
