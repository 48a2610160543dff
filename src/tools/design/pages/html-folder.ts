import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ToolError } from "../../../base/errors.js";
import { byCodePoint } from "../../../base/text.js";
import { hasValidChecksum } from "./checksum.js";
import { htmlPage } from "./html-page.js";
import { INLINE_SCRIPTS_POLICY, layout } from "./layout.js";
import { LISTING_FILE } from "./listing.js";
import { escapeHtml, scriptJson } from "./markup.js";
import { DESIGN_LIMITS, type SourceFiles } from "./source-files.js";

const STYLE = `
body{display:flex;flex-direction:column;height:100dvh;max-width:none;margin:0;padding:0}
nav{display:flex;flex:none;gap:.25rem;padding:.4rem .75rem;overflow-x:auto;border-bottom:1px solid var(--line);font-size:.85rem}
nav a[href]{padding:.15rem .7rem;border-radius:6px;color:var(--quiet);text-decoration:none;white-space:nowrap}
nav a[aria-current]{background:var(--panel);color:var(--ink);font-weight:600}
iframe{flex:1;width:100%;border:0;background:#fff;color-scheme:normal}`;

/**
 * The script that is added to each page, to pass its links and forms on to the router. They talk by messages, because in
 * a sandbox such as the console's, the router and the page have different origins and cannot reach into each other.
 * The router gives it `routes`, and the `part` to scroll to.
 */
const PAGE_SCRIPT = `
document.currentScript.remove();
const go = (event, address) => {
  event.preventDefault();
  parent.postMessage({ goTo: address }, "*");
};
addEventListener("click", (event) => {
  const link = event.composedPath().find((node) => node.matches?.("a[href],area[href]"));
  const address = link?.getAttribute("href") ?? "";
  const isPage = routes.includes("#" + address.split("#")[1]);
  if (!event.defaultPrevented && (isPage || /^https?:/i.test(address))) go(event, address);
});
addEventListener("submit", (event) => {
  const setting = (name) => event.submitter?.getAttribute("form" + name) ?? event.target.getAttribute(name);
  if (!event.defaultPrevented && setting("method") !== "dialog") go(event, setting("action") ?? "");
});
if (part) addEventListener("load", () => document.getElementById(decodeURIComponent(part))?.scrollIntoView());`;

/**
 * The script that shows the page named in the URL's fragment. Each page gets a new iframe, so that its styles and
 * scripts cannot affect another page.
 */
const ROUTER = `
const routes = pages.map(({ route }) => route);
function show() {
  const [, route, part] = location.hash.split("#");
  const page = pages.find((candidate) => candidate.route === "#" + route) ?? pages[0];
  const values = JSON.stringify({ routes, part }).replaceAll("<", "\\\\u003c");
  const script = "<script>(({ routes, part }) => {" + ${scriptJson(PAGE_SCRIPT)} + "})(" + values + ")<\\/script>";
  const frame = Object.assign(document.createElement("iframe"), { srcdoc: page.html + script, title: page.title });
  document.querySelector("iframe").replaceWith(frame);
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === page.route ? "page" : null;
}
addEventListener("message", ({ source, data }) => {
  if (source !== document.querySelector("iframe").contentWindow || typeof data?.goTo !== "string") return;
  const [, route] = data.goTo.split("#");
  // In a frame, another site gets a new tab. A sandbox refuses that quietly, and the design stays on show.
  if (/^https?:/i.test(data.goTo)) open(data.goTo, window === top ? "_self" : "_blank");
  else if (routes.includes("#" + route)) location.hash = data.goTo;
});
addEventListener("hashchange", show);
show();`;

/** Whether toolcrib published `file`. A design that is published into its own folder must not include old versions. */
const wasPublished = (file: string) =>
  ["..", "../.."].some((up) => existsSync(join(file, up, LISTING_FILE))) &&
  hasValidChecksum(readFileSync(file, "utf8"));

function pagesIn(root: string, folder: string, found: string[] = []): string[] {
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
    const path = posix.join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    if (entry.isDirectory()) pagesIn(root, path, found);
    else if (/\.html?$/i.test(path) && !(entry.isFile() && wasPublished(join(root, path)))) found.push(path);
    if (found.length > DESIGN_LIMITS.pages) {
      throw new ToolError("TOO_LARGE", `The folder has more than ${DESIGN_LIMITS.pages} pages.`, {
        next: "Publish a smaller folder.",
      });
    }
  }
  return found;
}

/** Bundles all HTML pages of a folder into one file, with a tab for each. It opens at index.html. */
export function htmlFolder(root: string, folder: string, sources: SourceFiles, title: string | undefined) {
  const rank = (path: string) => (path === posix.join(folder, "index.html") ? 0 : path.split("/").length);
  const paths = pagesIn(root, folder)
    .sort((a, b) => rank(a) - rank(b) || byCodePoint(a, b))
    .filter((path) => {
      const why = sources.whyExcluded(path);
      return why ? sources.leaveOut(path, folder, why) : true;
    });
  const [home] = paths;
  if (!home) {
    throw new ToolError("NOT_FOUND", `${folder} holds no HTML file.`, {
      next: "Name a folder with an index.html, or one Markdown file.",
    });
  }
  if (paths.length === 1) return htmlPage(home, sources, { title });

  const routeOf = (path: string) => `#/${posix.relative(folder, path).split("/").map(encodeURIComponent).join("/")}`;
  const routeTo = (path: string) => {
    const page = [path, posix.join(path, "index.html"), `${path}.html`].find((name) => paths.includes(name));
    return page && routeOf(page);
  };
  const pages = paths.map((path) => ({ route: routeOf(path), ...htmlPage(path, sources, { routeTo }) }));
  const tabs = pages.map((page) => `<a href="${escapeHtml(page.route)}">${escapeHtml(page.title)}</a>`);
  const name = title || pages[0]?.title || folder;
  const body = `<nav>${tabs.join("")}</nav><iframe></iframe>`;
  const scripts = [`const pages = ${scriptJson(pages)};${ROUTER}`];
  return { title: name, html: layout({ title: name, style: STYLE, body, scripts, policy: INLINE_SCRIPTS_POLICY }) };
}
