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
  // The connection has to outlive the loop, to carry the refusal.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > LIMITS.bodyBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Hono's own limit copies the adapter's request, which works only where the adapter has replaced the global Request. */
export const limitBody: MiddlewareHandler<BearerEnv> = async (c, next) => {
  const { url, method, headers, signal } = c.req.raw;
  if (method !== "GET" && method !== "HEAD")
    c.req.raw = new Request(url, { method, headers, signal, body: await read(c.env.incoming) });
  await next();
};
