import { defaultTreeAdapter } from "parse5";
import { attribute, type Element, makeElement, type Parent, setAttribute } from "./markup.js";
import { isRemote, type SourceFiles } from "./source-files.js";

const words = (text: string) => new Set(text.split(/\s+/));

const TAGS = words(`a abbr b blockquote br caption center cite code dd del details div dl dt em figcaption figure
  h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p picture pre q s samp section small source span strong sub summary sup
  table tbody td tfoot th thead tr u ul var`);
const ATTRIBUTES = words("align alt class colspan dir height id lang media name open rowspan start title width");
/** These tags are removed with their content. Any other tag that is not in `TAGS` is removed, but its content stays. */
const DROPPED = words("script style iframe object embed svg math template noscript textarea video audio link meta");

/**
 * Escapes prose that looks like a tag, such as Promise<User>, which would otherwise swallow text. A tag counts as prose
 * if it is not in `TAGS` and `source` never closes it.
 */
export const withProseEscaped = (html: string, source: string): string =>
  html.replace(/<([a-z][\w-]*)/gi, (whole, name: string) =>
    TAGS.has(name.toLowerCase()) || source.includes(`</${name}>`) ? whole : `&lt;${name}`,
  );

function safeLink(reference: string, from: string, sources: SourceFiles): string | undefined {
  if (/^(#|https?:|mailto:|tel:|\/\/)/i.test(reference)) return reference;
  if (!isRemote(reference) && sources.pathOf(reference, from) === from) return /#.*/.exec(reference)?.[0] ?? "#";
  return sources.leaveOut(`the link to ${reference}`, from, "leads to no page of this design");
}

function cleaned(element: Element, from: string, sources: SourceFiles): Element {
  const [href, src = "", srcset, style, alt] = ["href", "src", "srcset", "style", "alt"].map((name) =>
    attribute(element, name),
  );
  element.attrs = element.attrs.filter(({ name }) => ATTRIBUTES.has(name));
  const alignment = /^text-align:(left|center|right)$/.exec(style ?? "")?.[1];
  if (alignment) setAttribute(element, "align", alignment);
  if (element.tagName === "a" && href) setAttribute(element, "href", safeLink(href, from, sources));
  if (element.tagName === "source" && srcset) setAttribute(element, "srcset", sources.embedSet(srcset, from));
  if (element.tagName !== "img") return element;
  const address = sources.embed(src, from);
  setAttribute(element, "src", address);
  return address ? element : makeElement("span", { class: "missing" }, alt || "image");
}

/** Removes all markup that could run or load anything, and embeds the images. */
export function sanitize(root: Parent, from: string, sources: SourceFiles): void {
  const parents = [root];
  for (const parent of parents) {
    const waiting = parent.childNodes.toReversed();
    parent.childNodes = [];
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      if ("value" in node) {
        // Mask again, because backslashes or HTML entities may have disguised a secret in the Markdown source.
        defaultTreeAdapter.insertText(parent, sources.mask(node.value));
      } else if ("tagName" in node && TAGS.has(node.tagName)) {
        defaultTreeAdapter.appendChild(parent, cleaned(node, from, sources));
        parents.push(node);
      } else if ("tagName" in node) {
        sources.leaveOut(`the tag <${node.tagName}>`, from, "is not allowed in Markdown");
        if (!DROPPED.has(node.tagName)) for (const child of node.childNodes.toReversed()) waiting.push(child);
      }
    }
  }
}
