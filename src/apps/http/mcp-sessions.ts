import { ProtocolErrorCode, type Server, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { isObject } from "../../base/formats/json.js";
import { randomHex } from "../../base/hash.js";
import { onAbort } from "../../base/waiting.js";
import type { Bearer } from "./bearers.js";
import { HttpError } from "./http-error.js";
import { LIMITS } from "./limits.js";

const CANCELLED = { code: ProtocolErrorCode.InternalError, message: "The request was cancelled." };

/** One HTTP request to /mcp. */
export interface Exchange {
  bearer: Bearer;
  request: Request;
  parsedBody: unknown;
  /** Resolves when the reply has been sent or its connection is lost. */
  replyClosed: Promise<unknown>;
}

class Session {
  readonly id = randomHex();
  readonly #transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => this.id });
  /** The ids of the requests that share their stream with the rest of a batch. */
  readonly #batched = new Set<unknown>();
  #exchanges = 0;
  #expiry: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(readonly bearer: Bearer) {}

  get isIdle(): boolean {
    return this.#exchanges === 0;
  }

  async start(server: Server, onClosed: () => void): Promise<void> {
    const transport = this.#transport;
    await server.connect(transport);
    const deliver = transport.onmessage;
    transport.onmessage = (message, extra) => {
      deliver?.(message, extra);
      // A cancelled request gets no reply, so nothing else would end its stream.
      const id = "method" in message && message.method === "notifications/cancelled" && message.params?.requestId;
      if (typeof id !== "string" && typeof id !== "number") return;
      // A batch's stream must stay open for the other replies, and the SDK ends it only when every request has had one.
      if (this.#batched.has(id)) transport.send({ jsonrpc: "2.0", id, error: CANCELLED }).catch(() => {});
      else transport.closeSSEStream(id);
    };
    let stopListening = () => {};
    server.onclose = () => {
      this.#isClosed = true;
      clearTimeout(this.#expiry);
      stopListening();
      onClosed();
    };
    stopListening = onAbort(this.bearer.revoked, () => void this.close());
  }

  handle({ request, parsedBody, replyClosed }: Exchange): Promise<Response> {
    this.#exchanges++;
    clearTimeout(this.#expiry);
    const batched = Array.isArray(parsedBody) ? parsedBody.filter(isObject).filter(({ method }) => method) : [];
    for (const { id } of batched) this.#batched.add(id);
    void replyClosed.then(() => {
      for (const { id } of batched) this.#batched.delete(id);
      if (--this.#exchanges === 0 && !this.#isClosed)
        this.#expiry = setTimeout(() => this.close(), LIMITS.sessionIdleMs).unref();
    });
    return this.#transport.handleRequest(request, { parsedBody });
  }

  /** Ends the session's streams and cancels its calls. */
  close(): Promise<void> {
    return this.#transport.close();
  }
}

/** Sessions for MCP protocol versions before 2026. A session can be used only with the token that opened it. */
export class McpSessions {
  /** Sessions by id, with the least recently used first. */
  readonly #sessions = new Map<string, Session>();

  /**
   * Many clients never end their session. At the limit, evict the oldest idle session, preferably one of this token's.
   */
  #evictIfFull(bearer: Bearer): void {
    if (this.#sessions.size < LIMITS.sessions) return;
    const idle = [...this.#sessions.values()].filter((session) => session.isIdle);
    const oldest = idle.find((session) => session.bearer === bearer) ?? idle[0];
    if (!oldest) {
      const message = `The server has ${LIMITS.sessions} MCP sessions in use, which is its limit.`;
      throw new HttpError(503, "UNAVAILABLE", message, "Close a client that is not needed, or connect again later.");
    }
    this.#sessions.delete(oldest.id);
    void oldest.close();
  }

  async open(server: Server, exchange: Exchange): Promise<Response> {
    const session = new Session(exchange.bearer);
    await session.start(server, () => this.#sessions.delete(session.id));
    let response: Response | undefined;
    try {
      this.#evictIfFull(exchange.bearer);
      response = await this.#handle(session, exchange);
      return response;
    } finally {
      if (!response?.ok) await session.close();
    }
  }

  resume(id: string, exchange: Exchange): Promise<Response> {
    const session = this.#sessions.get(id);
    if (session?.bearer === exchange.bearer) return this.#handle(session, exchange);
    const message = "This token has no MCP session of that id. It may have expired, or the server was restarted.";
    throw new HttpError(404, "NOT_FOUND", message, "Connect again, with initialize.");
  }

  #handle(session: Session, exchange: Exchange): Promise<Response> {
    this.#sessions.delete(session.id);
    this.#sessions.set(session.id, session);
    return session.handle(exchange);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => session.close()));
  }
}
