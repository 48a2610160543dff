import { unescape as decode } from "node:querystring";
import * as z from "zod";
import { isObject, parseKeepingDigits } from "../../../base/formats/json.js";
import type { Footprint } from "../../../policy/footprint.js";
import { defineTool } from "../../define.js";
import { withFields } from "../../preview-text.js";
import type { CheckoutContext } from "../../tool-context.js";
import { hasErrors, send } from "../http/http.js";
import { pagingInput } from "../http/paging.js";
import { cursorIn, pageQueryOf } from "./client/client.js";
import { githubConnector } from "./connector.js";
import { githubOf } from "./target.js";

const input = z.strictObject({
  path: z
    .string()
    .max(2000)
    .regex(/^(?![a-z]+:|\/\/)[^\s\\]+$/i)
    .describe("From the API's root; {owner} and {repo} are filled in."),
  method: z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"]).default("GET"),
  query: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  body: z.record(z.string(), z.unknown()).optional(),
  cursor: pagingInput.cursor,
});
type Input = z.output<typeof input>;

/** Normalises a path as GitHub will, so that policy judges the same route that the request reaches. */
const routeOf = (path: string) =>
  decode(new URL(path.replace(/^\/?/, "/"), "https://github.invalid").pathname).replace(/\/+$/, "");

/**
 * Works out a request's effect. A GET or a GraphQL query is `read`. A POST that adds something, or a PATCH of an issue,
 * pull request or release, is `publish`. Everything else is `destructive`.
 */
function footprint({ path, method, body }: Input): Footprint {
  const route = routeOf(path);
  const isQuery =
    method === "POST" && route === "/graphql" && typeof body?.query === "string" && !/mutation/.test(body.query);
  if (method === "GET" || isQuery) return { effect: "read" };
  if (route === "/graphql" || /\/merges?\b/i.test(route))
    return { effect: "destructive", standsFor: ["github.pr.merge"] };
  const adds = method === "POST" && !/\/(transfer|rename|keys)\b/i.test(route);
  const editsText = method === "PATCH" && /^\/repos\/[^/]+\/[^/]+\/(issues|pulls|releases)\//.test(route);
  return { effect: adds || editsText ? "publish" : "destructive" };
}

async function fillPath(path: string, context: CheckoutContext): Promise<string> {
  const rooted = path.replace(/^\/?/, "/");
  if (!/\{(owner|repo)\}/.test(path)) return rooted;
  const { owner, name } = await githubOf(context);
  return rooted.replaceAll("{owner}", owner).replaceAll("{repo}", name);
}

/** Removes the API links that make up much of a GitHub reply, and the temporary tokens in it. */
function withoutNoise(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNoise);
  if (typeof value === "string") return value.replace(/^(https:\/\/\S+)\?token=\w+$/, "$1");
  if (!isObject(value)) return value;
  const isNoise = (key: string) =>
    key === "_links" || key === "temp_clone_token" || (key.endsWith("_url") && !/^html_|download_/.test(key));
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (isNoise(key) ? [] : [[key, withoutNoise(item)]])),
  );
}

export default defineTool({
  name: "github.api",
  description: "Call any REST route of GitHub's API, or /graphql, where no other operation fits.",
  effect: "destructive",
  input: input.refine(
    ({ method, body }) => method !== "GET" || !body,
    "a GET has no body, so pass query or another method",
  ),
  example: { path: "/repos/{owner}/{repo}/releases/latest" },
  notes:
    "A GET or a GraphQL query is a read. A POST, or a PATCH of an issue, pull request or release, is publish; all else is destructive. Links to other routes are left out of the reply.",
  keywords: "raw endpoint releases",
  footprint,
  async preview({ method, path, query, body }, context) {
    const { root } = await githubConnector.connect(context);
    return withFields(`${method} ${root}${await fillPath(path, context)}`, { query, body });
  },
  async run({ method, path, query, body, cursor }, context) {
    const service = await githubConnector.connect(context);
    const isGraph = routeOf(path) === "/graphql";
    const { status, headers, text } = await send(
      isGraph ? { ...service, root: service.root.replace(/\/v3$/, "") } : service,
      {
        method,
        path: await fillPath(path, context),
        query: { ...query, ...pageQueryOf(cursor) },
        body,
        accept: "application/vnd.github+json",
        repeatable: context.effect === "read",
      },
      isGraph ? hasErrors : undefined,
    );
    const json = parseKeepingDigits(text);
    const nextCursor = cursorIn(headers);
    return {
      status,
      ...(nextCursor && { nextCursor }),
      ...(json === undefined ? { text } : { body: isGraph ? json : withoutNoise(json) }),
    };
  },
});
