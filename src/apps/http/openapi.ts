import * as z from "zod";
import type { JsonObject } from "../../base/formats/json.js";
import { packageVersion } from "../../base/package.js";
import { formatBytes } from "../../base/text.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { CALL, GET_STEERING } from "../../portal/surface.js";
import { LIMITS } from "./limits.js";
import { JSON_LINES, SESSION_HEADER, SESSION_NAME } from "./protocol.js";
import { REPLIES } from "./schemas.js";

const ref = (name: keyof typeof REPLIES | "Call") => ({ $ref: `#/components/schemas/${name}` });
const json = (name: Parameters<typeof ref>[0]) => ({ "application/json": { schema: ref(name) } });
const header = (name: string, description: string, schema = {}) => ({
  name,
  in: "header",
  description,
  schema: { type: "string", ...schema },
});

const REFUSALS = {
  400: "The request is malformed.",
  401: "The token is missing, wrong or revoked.",
  403: "The Host or the Origin is foreign.",
  404: "There is no such task.",
  413: `The body is over ${formatBytes(LIMITS.bodyBytes)}.`,
  429: `${LIMITS.callsInFlight} calls are in flight.`,
  503: "The server is shutting down, or cannot check the token while its store is down.",
};

function refusals(...statuses: (keyof typeof REFUSALS)[]): JsonObject {
  const retry = { headers: { "Retry-After": { description: "In seconds.", schema: { type: "integer" } } } };
  return Object.fromEntries(
    statuses.map((status) => [
      status,
      { description: REFUSALS[status], content: json("Refusal"), ...(status >= 429 && retry) },
    ]),
  );
}

const call = {
  operationId: "call",
  summary: "Run one tool.",
  description: "The reply comes when the call ends. Closing the connection cancels the call.",
  parameters: [
    header(SESSION_HEADER, "Any name that tells this caller from the others with its token.", {
      pattern: SESSION_NAME.source,
    }),
    header("traceparent", "W3C trace context."),
    header("tracestate", "W3C trace context."),
  ],
  requestBody: { required: true, content: json("Call") },
  responses: {
    200: {
      description: `The envelope, of a failed call too. With Accept: ${JSON_LINES}, lines of progress come before it.`,
      content: { ...json("Envelope"), [JSON_LINES]: { schema: { oneOf: [ref("Progress"), ref("Envelope")] } } },
    },
    ...refusals(400, 401, 403, 413, 429, 503),
  },
};

const steering = {
  operationId: "getSteering",
  summary: GET_STEERING.description,
  parameters: Object.entries(GET_STEERING.inputSchema.properties).map(([name, schema]) => ({
    name,
    in: "query",
    schema,
  })),
  responses: {
    200: { description: "The steering.", content: { "text/markdown": { schema: { type: "string" } } } },
    ...refusals(400, 401, 403, 404, 429, 503),
  },
};

const identity = {
  operationId: "getIdentity",
  summary: "Check a token.",
  responses: { 200: { description: "Its name and role.", content: json("Identity") }, ...refusals(401, 403, 503) },
};

const health = {
  operationId: "getHealth",
  summary: "Whether the server reaches its store.",
  security: [],
  responses: {
    200: { description: "It does.", content: json("Health") },
    ...refusals(403),
    503: {
      description: "It does not, or it is shutting down.",
      content: { "application/json": { schema: { oneOf: [ref("Health"), ref("Refusal")] } } },
    },
  },
};

export function openApiDocument(): JsonObject {
  const { properties } = CALL.inputSchema;
  const timeout = { ...properties.timeout, exclusiveMinimum: 0, maximum: MAX_TIMEOUT_SECONDS };
  // With `io: "input"`, the schemas allow additional properties, so that replies can gain fields later.
  const replies = Object.entries(REPLIES).map(([name, schema]) => {
    const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: "input" });
    return [name, described];
  });
  return {
    openapi: "3.1.0",
    info: { title: "toolcrib", version: packageVersion(), description: "The portal's two tools. MCP is at /mcp." },
    security: [{ token: [] }],
    paths: {
      "/v1/call": { post: call },
      "/v1/steering": { get: steering },
      "/v1/identity": { get: identity },
      "/health": { get: health },
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "From toolcrib token create." } },
      schemas: {
        Call: { ...CALL.inputSchema, properties: { ...properties, timeout } },
        ...Object.fromEntries(replies),
      },
    },
  };
}
