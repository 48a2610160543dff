import { ToolError } from "../../../base/errors.js";
import { webFetch } from "../../../base/network/fetch.js";
import { formatBytes, MIB } from "../../../base/text.js";
import type { Service } from "./service.js";

const REQUEST_TIMEOUT_MS = 30_000;
/** How long `fetch` waits by itself. */
const FETCH_TIMEOUT_MS = 300_000;
const MAX_REPLY_BYTES = 16 * MIB;
const MAX_REDIRECTS = 5;

export interface Request {
  method?: string;
  /** The path, relative to the service's `root`. */
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON, unless it is a `Blob` or a `FormData`, which have their own media type. */
  body?: unknown;
  accept?: string;
  /** More headers. They cannot replace those of the service. */
  headers?: Record<string, string>;
  /** Whether the request changes nothing and so may be retried, as a GraphQL query may. By default, only a GET is. */
  repeatable?: boolean;
  /** If the reply is too large, keep its end instead of failing. */
  keepTail?: boolean;
  maxBytes?: number;
  timeoutMs?: number;
  /** Follow no redirect to another origin. */
  staysAtOrigin?: boolean;
  /** Statuses from 300 up that are no failure. */
  alsoSucceeds?: number[];
}

export interface Reply {
  status: number;
  headers: Headers;
  /** The address that answered, after any redirects. */
  url: URL;
  bytes: Buffer;
  text: string;
}

/**
 * A template tag that encodes each value as one path segment. It refuses "", "." and "..", which would change the
 * route.
 */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  const dots = values.find((value) => /^\.{0,2}$/.test(String(value)));
  if (dots !== undefined)
    throw new ToolError("VALIDATION_ERROR", `"${dots}" is no name.`, { next: "Check the input." });
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

async function bytesOf(
  { body }: Response,
  { name }: Service,
  { keepTail, maxBytes = MAX_REPLY_BYTES }: Request,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes && !keepTail)
      throw new ToolError("TOO_LARGE", `The reply of ${name} is over ${formatBytes(maxBytes)}.`, {
        next: "Ask for less.",
      });
    while (bytes > maxBytes) bytes -= chunks.shift()?.length ?? bytes;
  }
  return Buffer.concat(chunks);
}

function urlOf({ root }: Service, request: Request): URL {
  const url = new URL(root + request.path);
  if (!`${url.origin}${url.pathname}/`.startsWith(`${root}/`))
    throw new ToolError("VALIDATION_ERROR", `That path leads out of ${root}.`, { next: "Give a path within the API." });
  for (const [key, value] of Object.entries(request.query ?? {}))
    if (value !== undefined) url.searchParams.set(key, String(value));
  return url;
}

function encoded(body: unknown): Blob | FormData | undefined {
  if (body === undefined || body instanceof Blob || body instanceof FormData) return body;
  return new Blob([JSON.stringify(body)], { type: "application/json" });
}

/** Sends a request without retrying. Only a GET or a HEAD follows a redirect to another origin, and without the credentials. */
export async function transfer(service: Service, request: Request): Promise<Reply> {
  const { method = "GET", accept = "application/json", timeoutMs = REQUEST_TIMEOUT_MS } = request;
  const body = encoded(request.body);
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
  const signal = AbortSignal.any([service.signal, timeout.signal]);
  try {
    let url = urlOf(service, request);
    let isSameOrigin = true;
    for (let hops = 0; ; hops++) {
      const headers = new Headers({ accept, "user-agent": "toolcrib" });
      for (const [name, value] of Object.entries(isSameOrigin ? { ...request.headers, ...service.headers } : {}))
        headers.set(name, value);
      const response = await webFetch(
        url,
        { method, headers, body, signal, redirect: "manual" },
        { patient: timeoutMs > FETCH_TIMEOUT_MS },
      );
      const location = /^30[12378]$/.test(String(response.status)) && response.headers.get("location");
      const next = location ? URL.parse(location, url.href) : null;
      const isPlainRead = method === "GET" || method === "HEAD";
      const mayFollow =
        next?.origin === url.origin
          ? isPlainRead || response.status >= 307
          : isPlainRead && !request.staysAtOrigin && (next?.protocol === "https:" || next?.protocol === url.protocol);
      if (!next || !mayFollow || hops === MAX_REDIRECTS) {
        const bytes = await bytesOf(response, service, request);
        return {
          status: response.status,
          headers: response.headers,
          url,
          bytes,
          text: new TextDecoder().decode(bytes),
        };
      }
      await response.body?.cancel();
      isSameOrigin &&= next.origin === url.origin;
      url = next;
    }
  } finally {
    clearTimeout(timer);
  }
}
