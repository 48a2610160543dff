import {
  type AuthProvider,
  extractWWWAuthenticateParams,
  type FetchLike,
  type JSONRPCMessage,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { ToolError } from "../../../base/errors.js";
import { webFetch } from "../../../base/network/fetch.js";
import { within } from "../../../base/waiting.js";
import type { Address } from "../endpoint.js";
import {
  bypassToolValidation,
  MAX_MESSAGE_BYTES,
  messagesIn,
  REPLY_LOST,
  tooLarge,
  withDigitsKept,
} from "./messages.js";

const CLOSE_TIMEOUT_MS = 500;

/** Turns an event stream's line with a batch into one event for each message, since the SDK reads no batch there. */
function unbatched(line: string): string {
  const messages = /^data: *\[/.test(line) ? messagesIn(line.slice("data:".length)) : [];
  return messages.map((message) => `data: ${JSON.stringify(message)}`).join("\n\n") || line;
}

/**
 * Buffers a response body so that long integers in it can be quoted before parsing. An event stream is passed on line
 * by line (`byLine`), and a JSON body all at once.
 */
function inWholePieces(byLine: boolean): TransformStream<string, Uint8Array> {
  let pending = "";
  return new TransformStream({
    transform(chunk, controller) {
      const end = byLine ? chunk.lastIndexOf("\n") + 1 : 0;
      if (end > 0)
        controller.enqueue(
          Buffer.from((pending + chunk.slice(0, end)).split("\n").map(withDigitsKept).map(unbatched).join("\n")),
        );
      pending = end > 0 ? chunk.slice(end) : pending + chunk;
      if (pending.length > MAX_MESSAGE_BYTES)
        throw new ToolError("TOO_LARGE", tooLarge(0).error.message, { next: "Ask it for less." });
    },
    flush: (controller) => controller.enqueue(Buffer.from(withDigitsKept(pending))),
  });
}

/** Maps each 401 response to the token that was refused. Another request may have renewed the token since then. */
export const refusedTokens = new WeakMap<Response, string | undefined>();

/** Returns the error for a token that lacks a scope. */
type ScopeRefusal = (wanted: string | undefined) => ToolError;

const fetchFor =
  (refusedForScope: ScopeRefusal): FetchLike =>
  async (url, init) => {
    // A server is silent for as long as it waits for the user's answer. Each call has a timeout of its own.
    const response = await webFetch(url, init, { patient: true });
    // The SDK reads this challenge only on Streamable HTTP, so it is read here for both transports.
    const challenge = response.status === 403 ? extractWWWAuthenticateParams(response) : undefined;
    if (challenge?.error === "insufficient_scope") {
      await response.body?.cancel();
      throw refusedForScope(challenge.scope);
    }
    if (response.status === 401)
      refusedTokens.set(response, new Headers(init?.headers).get("authorization")?.replace(/^Bearer /, ""));
    const type = response.headers.get("content-type") ?? "";
    if (response.status !== 200 || !response.body || !/json|event-stream/.test(type)) return response;
    const body = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(inWholePieces(!type.includes("json")));
    return new Response(body, response);
  };

/** Copies a request's trace context to HTTP headers, for proxies and for servers that trace only HTTP. */
function traceHeadersOf(message: JSONRPCMessage): Record<string, string> {
  const { traceparent, tracestate } = ("params" in message && message.params?._meta) || {};
  return {
    ...(typeof traceparent === "string" && { traceparent }),
    ...(typeof tracestate === "string" && { tracestate }),
  };
}

/**
 * Wraps an SDK transport so that a request fails if its stream breaks. The SDK alone would wait forever for the reply.
 */
function wrapTransport(inner: StreamableHTTPClientTransport | SSEClientTransport): Transport {
  const open = new Set<unknown>();
  const outer: Transport & { hasSession: boolean } = {
    get hasSession() {
      return inner instanceof SSEClientTransport || inner.sessionId !== undefined;
    },
    start: () => inner.start(),
    setProtocolVersion: (version) => inner.setProtocolVersion(version),
    hasPerRequestStream: inner instanceof StreamableHTTPClientTransport,
    async send(message, given) {
      const id = "method" in message && "id" in message ? message.id : undefined;
      if (inner instanceof SSEClientTransport) return inner.send(message);
      const options = { ...given, headers: { ...given?.headers, ...traceHeadersOf(message) } };
      if (id === undefined || options.onRequestStreamEnd) return inner.send(message, options);
      open.add(id);
      const error = { code: REPLY_LOST, message: "the connection broke before its reply" };
      const onRequestStreamEnd = () => {
        if (open.delete(id)) outer.onmessage?.({ jsonrpc: "2.0", id, error });
      };
      return inner.send(message, { ...options, onRequestStreamEnd });
    },
    async close() {
      if (inner instanceof StreamableHTTPClientTransport)
        await within(
          inner.terminateSession().catch(() => {}),
          CLOSE_TIMEOUT_MS,
        );
      await inner.close();
    },
  };
  inner.onmessage = (message) => {
    if (!("method" in message)) open.delete(message.id);
    outer.onmessage?.(bypassToolValidation(message));
  };
  inner.onclose = () => outer.onclose?.();
  // Close instead of letting SSE reconnect. A new stream would be a new session, without a handshake.
  inner.onerror = (error) => {
    if (error instanceof SseError) void inner.close();
  };
  return outer;
}

export function httpTransport(
  kind: "http" | "sse",
  { url, headers }: Address,
  authProvider: AuthProvider | undefined,
  refusedForScope: ScopeRefusal,
): Transport {
  const transportFetch = fetchFor(refusedForScope);
  const options = { fetch: transportFetch, requestInit: { headers }, authProvider };
  if (kind === "http") return wrapTransport(new StreamableHTTPClientTransport(url, options));
  // The SSE transport keeps only the text of the error that stops it from starting, so keep the error itself.
  let failure: unknown;
  const fetch: FetchLike = (...request) =>
    transportFetch(...request).catch((error: unknown) => {
      failure = error;
      throw error;
    });
  const transport = wrapTransport(new SSEClientTransport(url, { ...options, fetch }));
  const { start } = transport;
  return Object.assign(transport, { start: () => start().catch((error: unknown) => Promise.reject(failure ?? error)) });
}
