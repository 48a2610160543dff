import { posix } from "node:path";
import markdownIt from "markdown-it";
import { serialize } from "parse5";
import { parseDocument } from "yaml";
import { loadHighlight } from "./highlight.js";
import { layout } from "./layout.js";
import { addExtras, parseBody } from "./markdown-extras.js";
import {
  attribute,
  type Element,
  elementsIn,
  escapeHtml,
  makeElement,
  prepend,
  replace,
  setAttribute,
  textOf,
} from "./markup.js";
import { sanitize, withProseEscaped } from "./sanitize.js";
import { DESIGN_LIMITS, type SourceFiles } from "./source-files.js";

const MIN_SECTIONS_FOR_CONTENTS = 4;

function splitFrontMatter(text: string): { body: string; title?: string } {
  const [block, yaml = ""] = /^---[ \t]*\n(?=[\w#"'])([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text) ?? [];
  // A block without any `key:` line is prose between two horizontal rules, not front matter.
  if (!block || !/^[\w"'-]+:/m.test(yaml)) return { body: text };
  const title = parseDocument(yaml, { schema: "failsafe" }).get("title");
  return { body: text.slice(block.length), ...(typeof title === "string" && { title }) };
}

/** Gives each heading an id and a link. The ids are the same as GitHub's, so that links written for GitHub work. */
function addAnchors(headings: Element[]): void {
  const uses = new Map<string, number>();
  for (const heading of headings) {
    const words = textOf(heading).trim().toLowerCase();
    const base = words.replace(/[^\p{L}\p{N}\p{M} _-]/gu, "").replaceAll(" ", "-") || "section";
    const earlier = uses.get(base) ?? 0;
    uses.set(base, earlier + 1);
    const id = attribute(heading, "id") ?? (earlier ? `${base}-${earlier}` : base);
    setAttribute(heading, "id", id);
    prepend(heading, makeElement("a", { class: "anchor", href: `#${id}`, "aria-label": "Link to this section" }));
  }
}

function addContents(sections: Element[]): void {
  const [first] = sections;
  if (!first || sections.length < MIN_SECTIONS_FOR_CONTENTS) return;
  const contents = makeElement("nav", { class: "contents", "aria-label": "Contents" });
  contents.childNodes = sections.map((h2) => makeElement("a", { href: `#${attribute(h2, "id")}` }, textOf(h2)));
  replace(first, contents, first);
}

export async function markdownPage(path: string, sources: SourceFiles, given: string | undefined) {
  const matter = splitFrontMatter(sources.text(path, DESIGN_LIMITS.markdown));
  const highlight = await loadHighlight();
  const markdown = markdownIt({ html: true, linkify: true, highlight });
  const closingTags = [...new Set(matter.body.match(/<\/[\w-]+>/g))].join("");
  for (const kind of ["html_inline", "html_block"])
    markdown.renderer.rules[kind] = (tokens, at) => withProseEscaped(tokens[at]?.content ?? "", closingTags);
  const content = parseBody(markdown.render(matter.body));
  sanitize(content, path, sources);
  const elements = elementsIn(content);
  const all = (tag: RegExp) => elements.filter(({ tagName }) => tag.test(tagName));
  const [heading] = all(/^h1$/);
  const title = given || matter.title || (heading && textOf(heading).trim()) || posix.parse(path).name;
  const scripts = addExtras(content);
  addAnchors(all(/^h[1-6]$/));
  addContents(all(/^h2$/));
  const body = `<main>${heading ? "" : `<h1>${escapeHtml(title)}</h1>\n`}${serialize(content)}</main>`;
  return { title, html: layout({ title, body, scripts }) };
}
