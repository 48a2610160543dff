import { ToolError } from "../../../base/errors.js";
import { webFetch } from "../../../base/network/fetch.js";
import { formatBytes, MIB } from "../../../base/text.js";
import type { Service } from "./service.js";

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_REPLY_BYTES = 16 * MIB;
const MAX_REDIRECTS = 5;

export interface Request {
  method?: string;
  /** The path, relative to the service's `root`. */
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  accept?: string;
  /** Whether the request changes nothing and so may be retried, as a GraphQL query may. By default, only a GET is. */
  repeatable?: boolean;
  /** If the reply is too large, keep its end instead of failing. */
  keepTail?: boolean;
}

export interface Reply {
  status: number;
  headers: Headers;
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

async function textOf({ body }: Response, { name }: Service, { keepTail }: Request): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES && !keepTail)
      throw new ToolError("TOO_LARGE", `The reply of ${name} is over ${formatBytes(MAX_REPLY_BYTES)}.`, {
        next: "Ask for less.",
      });
    while (bytes > MAX_REPLY_BYTES) bytes -= chunks.shift()?.length ?? bytes;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function urlOf({ root }: Service, request: Request): URL {
  const url = new URL(root + request.path);
  if (!`${url.origin}${url.pathname}/`.startsWith(`${root}/`))
    throw new ToolError("VALIDATION_ERROR", `That path leads out of ${root}.`, { next: "Give a path within the API." });
  for (const [key, value] of Object.entries(request.query ?? {}))
    if (value !== undefined) url.searchParams.set(key, String(value));
  return url;
}

/** Sends a request without retrying. Only a GET follows a redirect to another origin, and without the credentials. */
export async function transfer(service: Service, request: Request): Promise<Reply> {
  const { method = "GET", accept = "application/json" } = request;
  const body = request.body === undefined ? undefined : JSON.stringify(request.body);
  const timeout = new AbortController();
  const timer = setTimeout(
    () => timeout.abort(new Error(`no answer within ${REQUEST_TIMEOUT_MS / 1000} s`)),
    REQUEST_TIMEOUT_MS,
  );
  const signal = AbortSignal.any([service.signal, timeout.signal]);
  try {
    let url = urlOf(service, request);
    let isSameOrigin = true;
    for (let hops = 0; ; hops++) {
      const headers = {
        accept,
        "user-agent": "toolcrib",
        ...(body && { "content-type": "application/json" }),
        ...(isSameOrigin && service.headers),
      };
      const response = await webFetch(url, { method, headers, body, signal, redirect: "manual" });
      const location = /^30[12378]$/.test(String(response.status)) && response.headers.get("location");
      const next = location ? URL.parse(location, url.href) : null;
      const mayFollow =
        method === "GET"
          ? next?.protocol === "https:" || next?.protocol === url.protocol
          : next?.origin === url.origin && response.status >= 307;
      if (!next || !mayFollow || hops === MAX_REDIRECTS)
        return { status: response.status, headers: response.headers, text: await textOf(response, service, request) };
      await response.body?.cancel();
      isSameOrigin &&= next.origin === url.origin;
      url = next;
    }
  } finally {
    clearTimeout(timer);
  }
}
