import { createHash } from "node:crypto";
import { escapeHtml } from "./markup.js";
import { THEME } from "./theme.js";

export const VIEWPORT = "width=device-width, initial-scale=1";

/** A Content-Security-Policy under which a page loads nothing, even if the inlining missed a URL or a script tries. */
const NO_NETWORK_POLICY = "default-src data: blob:; style-src 'unsafe-inline' data:; form-action 'none'";
export const INLINE_SCRIPTS_POLICY = `${NO_NETWORK_POLICY}; script-src 'unsafe-inline' 'unsafe-eval' data: blob:`;

function policyAllowing(scripts: string[]): string {
  const hashes = scripts.map((script) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`);
  return `${NO_NETWORK_POLICY}; script-src ${hashes.join(" ") || "'none'"}`;
}

interface Layout {
  title: string;
  body: string;
  style?: string;
  scripts?: string[];
  /** The Content-Security-Policy. By default, it lets only `scripts` run. */
  policy?: string;
}

export function layout({ title, body, style = "", scripts = [], policy = policyAllowing(scripts) }: Layout): string {
  return `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="${VIEWPORT}">
<title>${escapeHtml(title)}</title>
<link rel="icon" href="data:,">
<style>${THEME}${style}</style>
</head>
<body>
${body}
${scripts.map((script) => `<script>${script}</script>\n`).join("")}</body>
</html>
`;
}
