import { onTestFinished, vi } from "vitest";
import { publishedSchema } from "./schemas.js";
import { standIn } from "./stand-in.js";

const TOKEN = "a-token-for-sentry";
const ORGANIZATION = "/api/0/organizations/{organization}";
const MISSING = { status: 404, json: { detail: "The requested resource does not exist" } };

const frame = (name, filename, inApp) => ({
  function: name,
  filename,
  inApp,
  lineNo: 7,
  vars: { card: "4242" },
  context: [
    [6, "before"],
    [7, `  ${name}();`],
  ],
});
const ENTRIES = [
  {
    type: "exception",
    data: {
      values: [
        { type: "SyntaxError", value: "Bad JSON", stacktrace: null },
        {
          type: "TypeError",
          value: "cart is undefined",
          stacktrace: {
            frames: [
              frame("run", "node:a", false),
              frame("next", "express.js", false),
              frame("pay", "src/pay.ts", true),
              frame("total", "src/cart.ts", true),
            ],
          },
        },
      ],
    },
  },
  {
    type: "request",
    data: { method: "POST", url: "https://shop.example/pay?session=1", cookies: [["id", "private"]] },
  },
  { type: "breadcrumbs", data: { values: [{ category: "query", message: "SELECT\n 1" }] } },
  { type: "spans", data: [1] },
];

function paged(all, { query, path }) {
  const start = Number(query.cursor?.split(":")[1] ?? 0);
  const size = Number(query.limit ?? query.per_page ?? 100);
  const link = (rel, at, results) =>
    `<https://sentry.invalid${path}?cursor=0:${at}:0>; rel="${rel}"; results="${results}"; cursor="0:${at}:0"`;
  return {
    json: all.slice(start, start + size),
    headers: { link: `${link("previous", 0, false)}, ${link("next", start + size, start + size < all.length)}` },
  };
}

/** Sends every request to `server` on loopback, with the host that it was meant for in a header. */
function serveEveryHost(server) {
  const { fetch } = globalThis;
  const mock = vi.spyOn(globalThis, "fetch").mockImplementation((address, init) => {
    const { host, pathname, search } = new URL(address);
    const headers = new Headers([...new Headers(init.headers), ["x-forwarded-host", host]]);
    return fetch(server.url + pathname + search, { ...init, headers });
  });
  onTestFinished(() => mock.mockRestore());
}

/**
 * Starts a fake Sentry. With `region`, only requests for that host name reach the organization, and `regions` are the
 * addresses that it lists.
 */
export async function sentryStandIn({ region, regions } = {}) {
  const isHome = ({ headers }) => !region || headers["x-forwarded-host"] === region;
  const at = "2026-01-05T10:00:00Z";
  const issues = [1, 2, 3].map((number) => ({
    id: `${number}0`,
    shortId: `SHOP-${number}`,
    title: `TypeError ${number}`,
    status: "unresolved",
    count: "12",
    project: { slug: "shop" },
  }));
  const tags = [
    { key: "release", value: "1.4.0" },
    { key: "user", value: "email:private" },
  ];
  const ofIssue = (handle) => (request) => {
    const issue =
      isHome(request) &&
      request.organization === "acme" &&
      issues.find(({ id, shortId }) => [id, shortId].includes(request.id));
    return issue ? handle(issue, request) : MISSING;
  };
  const routes = {
    "GET /api/0/organizations/": (request) => ({ json: isHome(request) ? [{ slug: "acme" }] : [] }),
    [`GET ${ORGANIZATION}/projects/`]: (request) =>
      paged([{ id: "5", slug: "shop", name: "Shop", platform: "node" }], request),
    [`GET ${ORGANIZATION}/issues/`]: (request) =>
      paged(
        issues.filter(({ status }) => request.query.query === `is:${status}`),
        request,
      ),
    [`GET ${ORGANIZATION}/shortids/{id}/`]: ofIssue(({ id }) => ({ json: { groupId: id } })),
    [`GET ${ORGANIZATION}/issues/{id}/`]: ofIssue((json) => ({ json })),
    [`PUT ${ORGANIZATION}/issues/{id}/`]: ofIssue((issue) => ({ json: Object.assign(issue, { status: "resolved" }) })),
    [`GET ${ORGANIZATION}/issues/{id}/events/`]: ofIssue(({ title }, request) =>
      paged(
        ["e1", "e2"].map((eventID) => ({ eventID, title, tags, dateCreated: at })),
        request,
      ),
    ),
    [`GET ${ORGANIZATION}/issues/{id}/events/{event}/`]: ofIssue(({ id }, { event }) =>
      id === "30" ? MISSING : { json: { eventID: event, dateCreated: at, tags, entries: ENTRIES } },
    ),
  };
  const server = await standIn({
    routes,
    spec: publishedSchema("sentry.openapi.json"),
    // Sentry's own clients use this route, which its published schema leaves out.
    undescribed: ({ path }) =>
      regions &&
      path === "/api/0/users/me/regions/" && {
        json: { regions: regions.map((url) => ({ name: "de", url })) },
      },
    isAuthorized: ({ authorization }) => authorization === `Bearer ${TOKEN}`,
  });
  vi.stubEnv("SENTRY_AUTH_TOKEN", TOKEN);
  if (region) serveEveryHost(server);
  return { ...server, settings: `[sentry]\nurl = "${region ? "https://sentry.invalid" : server.url}/"\n` };
}
