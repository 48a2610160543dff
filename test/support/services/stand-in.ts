import { once } from "node:events";
import { createServer } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { graphql, parse, valueFromASTUntyped } from "graphql";
import { expect, onTestFinished } from "vitest";
import { conform } from "./openapi.js";

/** An error that the fake service returns on purpose. Any other error is a bug in the fake, and fails the test. */
export class Refusal extends Error {}

/** Resolves a GraphQL query without a schema, returning only the fields that the query selects. */
function select(value, { selectionSet }, variables) {
  if (!selectionSet || value === undefined || value === null) return value ?? null;
  if (Array.isArray(value)) return value.map((item) => select(item, { selectionSet }, variables));
  const fields = selectionSet.selections.map((field) => {
    if (!field.name) return select(value, field, variables);
    const found = value[field.name.value];
    const args = Object.fromEntries(
      field.arguments.map((each) => [each.name.value, valueFromASTUntyped(each.value, variables)]),
    );
    return {
      [(field.alias ?? field.name).value]: select(typeof found === "function" ? found(args) : found, field, variables),
    };
  });
  return Object.assign({}, ...fields);
}

async function execute(schema, rootValue, { query, variables }) {
  if (schema) return graphql({ schema, rootValue, source: query, variableValues: variables });
  try {
    return { data: select(rootValue, parse(query).definitions[0], variables) };
  } catch (error) {
    return { errors: [{ message: error.message, originalError: error }] };
  }
}

/** A resolver that pages through `all` as a GraphQL connection. */
export const connection =
  (all) =>
  ({ first = 50, last, after }) => {
    const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
    const nodes = all.slice(start, start + (last ?? first));
    const end = start + nodes.length;
    return {
      nodes,
      edges: nodes.map((node) => ({ node })),
      totalCount: all.length,
      pageInfo: { hasNextPage: end < all.length, endCursor: String(end) },
    };
  };

/**
 * Starts a fake service on loopback. `routes` are keyed by "METHOD /path/{name}", and `graph` is the root value of a
 * GraphQL endpoint. A request or reply that violates `spec` or `schema` fails the test. Replies that a test pushes onto
 * `upsets` are sent first, in place of the normal replies. `undescribed` gives the replies that `spec` does not cover.
 */
export async function standIn({
  prefix = "",
  routes = {},
  spec,
  graph,
  schema,
  isAuthorized = () => true,
  undescribed = () => undefined,
}) {
  const seen = [];
  const upsets = [];
  const faults = [];
  async function answer(request) {
    const { method, path, query, body } = request;
    if (upsets.length > 0) return upsets.shift();
    if (!isAuthorized(request.headers)) return { status: 401, json: { message: "Bad credentials" } };
    const special = undescribed(request);
    if (special) return special;
    if (graph && /\/graphql(\/v2)?$/.test(path)) {
      const json = await execute(schema, graph, body);
      faults.push(
        ...(json.errors ?? [])
          .filter(({ originalError }) => !(originalError instanceof Refusal))
          .map(({ message }) => message),
      );
      return { json };
    }
    for (const [key, handle] of Object.entries(routes)) {
      const [wanted, route] = key.split(" ");
      const found =
        wanted === method && new RegExp(`^${prefix}${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(path);
      if (!found) continue;
      const values = Object.fromEntries(
        Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]),
      );
      const reply = { status: 200, ...handle({ ...request, ...values }) };
      const checked = spec ? conform(spec, { method, route, query, body }, reply) : { faults: [] };
      faults.push(...checked.faults);
      return { ...reply, ...checked };
    }
    return { status: 404, json: { message: "Not Found" } };
  }
  const server = createServer(async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url, url);
    const sent = await textOf(incoming);
    const request = {
      method: incoming.method,
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers: incoming.headers,
      body: sent && JSON.parse(sent),
    };
    seen.push(request);
    const {
      status = 200,
      headers,
      json,
      text,
      hangUp,
      hang,
    } = await answer(request).catch((error) => ({ status: 500, text: String(faults.push(error.stack)) }));
    if (hangUp) response.destroy();
    else if (!hang) response.writeHead(status, headers).end(text ?? JSON.stringify(json));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    expect(faults).toEqual([]);
  });
  return { url, seen, upsets, faults };
}
