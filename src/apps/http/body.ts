import type { IncomingMessage } from "node:http";
import type { MiddlewareHandler } from "hono";
import { formatBytes } from "../../base/text.js";
import type { BearerEnv } from "./bearers.js";
import { HttpError } from "./http-error.js";
import { LIMITS } from "./limits.js";

const tooLarge = () =>
  new HttpError(
    413,
    "TOO_LARGE",
    `The request is over ${formatBytes(LIMITS.bodyBytes)}, so it was not read.`,
    "Send it in smaller parts.",
  );

async function read(incoming: IncomingMessage): Promise<Buffer> {
  if (Number(incoming.headers["content-length"]) > LIMITS.bodyBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let bytes = 0;
  // Leaving the loop early must not destroy the connection, because the 413 reply still has to be sent.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > LIMITS.bodyBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * Reads the request's body, up to the size limit. Hono's `bodyLimit` is no use here: it copies the Node adapter's
 * request, which works only if the adapter has replaced the global `Request`.
 */
export const limitBody: MiddlewareHandler<BearerEnv> = async (c, next) => {
  const { url, method, headers, signal } = c.req.raw;
  if (method !== "GET" && method !== "HEAD")
    c.req.raw = new Request(url, { method, headers, signal, body: await read(c.env.incoming) });
  await next();
};
