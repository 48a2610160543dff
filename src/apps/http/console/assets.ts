import { readFile } from "node:fs/promises";
import type { Context } from "hono";
import { sha256 } from "../../../base/hash.js";
import { packagePath } from "../../../base/package.js";

const TYPES = new Map([
  ["index.html", "text/html; charset=utf-8"],
  ["console.js", "text/javascript; charset=utf-8"],
  ["console.css", "text/css; charset=utf-8"],
  ["icon.svg", "image/svg+xml"],
]);

const POLICY = [
  "default-src 'none'",
  // `frame-src` also stops an artifact in an iframe from navigating that iframe to another site.
  ...["script", "style", "img", "connect", "frame"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

export async function sendAsset(c: Context, name: string): Promise<Response> {
  const type = TYPES.get(name);
  if (!type) return c.notFound();
  const content = await readFile(packagePath("dist", "console", name), "utf8");
  const headers = {
    "content-type": type,
    "content-security-policy": POLICY,
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
    etag: `"${sha256(content)}"`,
  };
  return c.req.header("if-none-match") === headers.etag ? c.body(null, 304, headers) : c.body(content, 200, headers);
}
