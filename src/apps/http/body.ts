import type { IncomingMessage } from "node:http";
import type { MiddlewareHandler } from "hono";
import { readLimited } from "../../base/streams.js";
import { formatBytes } from "../../base/text.js";
import type { BearerEnv } from "./bearers.js";
import { HttpError } from "./http-error.js";

const tooLarge = (limit: number) =>
  new HttpError(
    413,
    "TOO_LARGE",
    `The request is over ${formatBytes(limit)}, so it was not read.`,
    "Send it in smaller parts.",
  );

/** Reads a message's body. Returns undefined as soon as it proves longer than `limit` bytes. */
export async function readUpTo(incoming: IncomingMessage, limit: number): Promise<Buffer | undefined> {
  if (Number(incoming.headers["content-length"]) > limit) return undefined;
  // Stopping early must not destroy the connection, because the 413 reply still has to be sent.
  const body = await readLimited(incoming.iterator({ destroyOnReturn: false }), limit);
  return body.length > limit ? undefined : body;
}

/**
 * Reads the request's body, up to `limit` bytes. Hono's `bodyLimit` is no use here: it copies the Node adapter's
 * request, which works only if the adapter has replaced the global `Request`.
 */
export function limitBody(limit: number): MiddlewareHandler<BearerEnv> {
  return async (c, next) => {
    const { url, method, headers, signal } = c.req.raw;
    if (method !== "GET" && method !== "HEAD") {
      const body = await readUpTo(c.env.incoming, limit);
      if (!body) throw tooLarge(limit);
      c.req.raw = new Request(url, { method, headers, signal, body });
    }
    await next();
  };
}
