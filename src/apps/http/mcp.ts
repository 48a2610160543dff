import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  type McpHttpHandler,
  ProtocolErrorCode,
  type Server,
} from "@modelcontextprotocol/server";
import type { Context } from "hono";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { onAbort } from "../../base/waiting.js";
import type { Portal } from "../../portal/portal.js";
import { Elicitation } from "../mcp/elicitation.js";
import { normalizeArguments } from "../mcp/loose-arguments.js";
import { createMcpServer } from "../mcp/mcp-server.js";
import type { Bearer, BearerEnv } from "./bearers.js";
import type { Calls } from "./calls.js";
import { HttpError } from "./http-error.js";
import { McpSessions } from "./mcp-sessions.js";
import { SESSION_HEADER } from "./protocol.js";

const NOT_JSON = {
  jsonrpc: "2.0",
  id: null,
  error: { code: ProtocolErrorCode.ParseError, message: "The body is not JSON. Send one JSON-RPC message." },
};

/**
 * Serves MCP's Streamable HTTP transport. The 2026 protocol is stateless and gets a new MCP server for each request.
 * Earlier protocol versions get one for each session.
 */
export class McpEndpoint {
  readonly #sessions = new McpSessions();
  /** Each token has its own handler, so that revoking a token ends only that token's streams. */
  readonly #handlers = new Map<Bearer, McpHttpHandler>();

  constructor(
    private readonly portal: Portal,
    private readonly calls: Calls,
  ) {}

  #server(bearer: Bearer, entered: Set<string>, elicitation: Elicitation): Server {
    const portal = this.calls.portalFor(bearer, entered);
    return createMcpServer(async () => portal, {
      via: bearer.caller,
      // Only approvers get approval prompts, because any client could answer a prompt without asking a person.
      elicitation: bearer.identity.role === "approver" && (async () => elicitation),
    });
  }

  #handlerFor(bearer: Bearer): McpHttpHandler {
    const known = this.#handlers.get(bearer);
    if (known) return known;
    // A prompt's answer arrives in a later request, which has a new MCP server, so all servers share this object.
    const elicitation = new Elicitation(this.portal);
    const entered = (request?: Request) => bearer.sessions.entered(request?.headers.get(SESSION_HEADER) ?? undefined);
    const handler = createMcpHandler(({ requestInfo }) => this.#server(bearer, entered(requestInfo), elicitation), {
      legacy: "reject",
    });
    this.#handlers.set(bearer, handler);
    onAbort(bearer.revoked, () => {
      this.#handlers.delete(bearer);
      void handler.close();
    });
    return handler;
  }

  async handle(c: Context<BearerEnv>): Promise<Response> {
    const { bearer, replyClosed } = c.var;
    const request = c.req.raw;
    const isPost = request.method === "POST";
    const parsedBody = isPost ? tryParseJson(await c.req.text()) : undefined;
    if (isPost && parsedBody === undefined) return c.json(NOT_JSON, 400);
    // The body may be a batch, which the protocol of 2025-03-26 allows.
    const messages = [parsedBody].flat().filter(isObject);
    for (const message of messages) normalizeArguments(message);
    if (messages.some(({ method }) => method === "tools/call")) this.calls.requireCapacity();

    if (!(await isLegacyRequest(request, parsedBody))) {
      // Validate the session header now, to give a 400 with the reason. The SDK would report it as an internal error.
      bearer.sessions.entered(c.req.header(SESSION_HEADER));
      return this.#handlerFor(bearer).fetch(request, { parsedBody });
    }
    const id = c.req.header("mcp-session-id");
    const exchange = { bearer, request, parsedBody, replyClosed };
    if (id) return this.#sessions.resume(id, exchange);
    if (isInitializeRequest(parsedBody))
      return this.#sessions.open(this.#server(bearer, new Set(), new Elicitation(this.portal)), exchange);
    if (!isPost) return this.#handlerFor(bearer).fetch(request);
    const next = "Send initialize first, and then the Mcp-Session-Id header of its reply with each request.";
    throw new HttpError(400, "VALIDATION_ERROR", "The request names no MCP session.", next);
  }

  async close(): Promise<void> {
    await Promise.all([this.#sessions.close(), ...[...this.#handlers.values()].map((handler) => handler.close())]);
  }
}
