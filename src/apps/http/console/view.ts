import type { Context } from "hono";
import markdownIt from "markdown-it";
import { serialize } from "parse5";
import { printable } from "../../../base/text.js";
import type { Portal } from "../../../portal/portal.js";
import { loadHighlight } from "../../../tools/design/pages/highlight.js";
import { INLINE_SCRIPTS_POLICY, layout } from "../../../tools/design/pages/layout.js";
import { addExtras, parseBody } from "../../../tools/design/pages/markdown-extras.js";
import { contentOf, findArtifact } from "./content.js";
import type { Tickets } from "./tickets.js";

/**
 * Headers for an untrusted artifact. The CSP's `sandbox` gives the page an opaque origin, whichever page embeds it. The
 * rest of the policy stops the page from loading anything.
 */
const SANDBOX_HEADERS = {
  "content-security-policy": `sandbox allow-scripts allow-forms; ${INLINE_SCRIPTS_POLICY}; frame-ancestors 'self'`,
  // These two headers block what a CSP does not cover: WebRTC, preconnects and DNS prefetching.
  "connection-allowlist": "();webrtc=block",
  "x-dns-prefetch-control": "off",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

async function markdownPage(title: string, text: string): Promise<string> {
  const html = markdownIt({ highlight: await loadHighlight() })
    .render(printable(text.replaceAll("\r\n", "\n")))
    // The sandbox blocks new tabs, so `_blank` disables links. A click would otherwise show an error page in the
    // iframe.
    .replaceAll("<a href=", '<a target="_blank" href=');
  const content = parseBody(html);
  const scripts = addExtras(content);
  const style = "html{font-size:14px}body{padding-top:2rem}";
  return layout({ title, body: `<main>${serialize(content)}</main>`, style, scripts });
}

/** Serves the artifact that the URL's ticket was issued for. */
export async function view(c: Context, portal: Portal, tickets: Tickets): Promise<Response> {
  const send = (body: string | Uint8Array, type: string, status = 200) =>
    new Response(body, { status, headers: { ...SANDBOX_HEADERS, "content-type": type } });
  const sendError = (why: string, status: number) =>
    send(`${why} Open the artifact in the console.`, "text/plain", status);

  // Serve only embedded requests. In a tab of its own, the page could navigate to another site and leak its content.
  if (c.req.header("sec-fetch-dest") === "document") return sendError("This address is for a frame.", 403);
  const id = tickets.artifactOf(c.req.param("ticket") ?? "");
  if (!id) return sendError("This address has expired.", 404);
  try {
    const artifact = await findArtifact(portal, id);
    const content = await contentOf(portal, artifact);
    if (content.kind === "image") return send(content.bytes, content.mimeType);
    if (content.kind === "binary") return sendError("This cannot be shown.", 404);
    if (content.kind === "svg") return send(content.text, "image/svg+xml");
    const html = content.kind === "html" ? content.text : await markdownPage(artifact.name, content.text);
    return send(html, "text/html; charset=utf-8");
  } catch {
    return sendError("This could not be read from the store.", 503);
  }
}
