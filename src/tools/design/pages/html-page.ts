import { parse, serialize } from "parse5";
import { inlineCss } from "./css.js";
import { INLINE_SCRIPTS_POLICY, VIEWPORT } from "./layout.js";
import {
  attribute,
  type Element,
  elementsIn,
  makeElement,
  prepend,
  replace,
  scriptJson,
  setAttribute,
  setText,
  textOf,
} from "./markup.js";
import { inlineScript, type Modules } from "./scripts.js";
import { isRemote, type SourceFiles } from "./source-files.js";
import { THEME } from "./theme.js";

/** For each element, the attributes that load an image, audio or video. */
const MEDIA: Record<string, string[]> = {
  img: ["src"],
  source: ["src"],
  video: ["src", "poster"],
  audio: ["src"],
  track: ["src"],
  input: ["src"],
  image: ["href"],
  body: ["background"],
};

/** For each element, the attribute that loads a whole document. Documents cannot be embedded. */
const DOCUMENTS: Record<string, string> = { iframe: "src", frame: "src", embed: "src", object: "data", use: "href" };

export interface PageOptions {
  title?: string | undefined;
  /** Set for a design with several pages. Returns the link to the page at `path`, if the design has that page. */
  routeTo?(path: string): string | undefined;
}

function inlineLink(link: Element, from: string, sources: SourceFiles): void {
  const [relation = "", reference = "", media] = ["rel", "href", "media"].map((name) => attribute(link, name));
  if (/\bicon\b/i.test(relation)) {
    setAttribute(link, "href", sources.embed(reference, from));
    return;
  }
  const path = /^\s*stylesheet\s*$/i.test(relation) && sources.find(reference, from);
  // Remove any other <link>, such as a preload or preconnect hint, because the page loads nothing.
  if (!path) replace(link);
  else replace(link, makeElement("style", media ? { media } : {}, inlineCss(sources.text(path), path, sources)));
}

function routeAnchor(anchor: Element, from: string, sources: SourceFiles, { routeTo }: PageOptions): void {
  const reference = attribute(anchor, "href");
  if (!reference || reference.startsWith("#") || isRemote(reference)) return;
  const path = sources.pathOf(reference, from);
  const fragment = /#.*/.exec(reference)?.[0] ?? "";
  const route = routeTo?.(path);
  if (route) setAttribute(anchor, "href", route + fragment);
  else if (path === from) setAttribute(anchor, "href", fragment || "#");
  else
    setAttribute(anchor, "href", sources.leaveOut(`the link to ${reference}`, from, "leads to no page of this design"));
}

function inlineAttributes(element: Element, from: string, sources: SourceFiles): void {
  const tag = element.tagName;
  for (const { name, value } of [...element.attrs]) {
    if (name === "style") setAttribute(element, name, inlineCss(value, from, sources));
    else if (name === "srcset") setAttribute(element, name, sources.embedSet(value, from));
    else if (Object.hasOwn(MEDIA, tag) && MEDIA[tag]?.includes(name))
      setAttribute(element, name, sources.embed(value, from));
    else if (DOCUMENTS[tag] === name && !/^(#|data:|about:|$)/.test(value))
      setAttribute(element, name, sources.leaveOut(value, from, `cannot be embedded in <${tag}>`));
  }
}

/** A published page cannot send data, so a form's action is kept only if it is another page of the design. */
function routeForm(element: Element, from: string, sources: SourceFiles, { routeTo }: PageOptions): void {
  const name = element.tagName === "form" ? "action" : "formaction";
  const action = attribute(element, name);
  if (!action || action.startsWith("#")) return;
  const route = isRemote(action) ? undefined : routeTo?.(sources.pathOf(action, from));
  const target = route ?? sources.leaveOut(`the form's action ${action}`, from, "is no page of this design");
  setAttribute(element, name, target);
}

/** <base> and these <meta> elements could redirect the page, or override its encoding or Content-Security-Policy. */
const mustBeRemoved = (element: Element) =>
  element.tagName === "base" ||
  (element.tagName === "meta" && element.attrs.some(({ name }) => name === "charset" || name === "http-equiv"));

/** Renders one HTML file with its styles, scripts and media inlined. A page without styles gets the default theme. */
export function htmlPage(path: string, sources: SourceFiles, options: PageOptions): { title: string; html: string } {
  const source = sources.text(path);
  const document = parse(source, { scriptingEnabled: false });
  const elements = elementsIn(document);
  const first = (tag: string) =>
    elements.find(({ tagName, namespaceURI }) => tagName === tag && namespaceURI.endsWith("xhtml"));
  const modules: Modules = new Map();
  for (const element of elements) {
    inlineAttributes(element, path, sources);
    if (mustBeRemoved(element)) replace(element);
    else if (element.tagName === "link") inlineLink(element, path, sources);
    else if (element.tagName === "style") setText(element, inlineCss(textOf(element), path, sources));
    else if (element.tagName === "script") inlineScript(element, path, sources, modules);
    else if (["a", "area"].includes(element.tagName)) routeAnchor(element, path, sources, options);
    else if (["form", "button", "input"].includes(element.tagName)) routeForm(element, path, sources, options);
  }

  const head = first("head") ?? document;
  const ownTitle = first("title");
  const heading = first("h1");
  const title = options.title || (ownTitle && textOf(ownTitle).trim()) || (heading && textOf(heading).trim()) || path;
  if (ownTitle) replace(ownTitle);
  const isStyled = elementsIn(document).some(({ tagName }) => tagName === "style");
  const hasViewport = elements.some((element) => attribute(element, "name") === "viewport");
  const imports = scriptJson({ imports: Object.fromEntries(modules) });
  prepend(
    head,
    makeElement("meta", { charset: "utf-8" }),
    makeElement("meta", { "http-equiv": "Content-Security-Policy", content: INLINE_SCRIPTS_POLICY }),
    makeElement("title", {}, title),
    ...(hasViewport ? [] : [makeElement("meta", { name: "viewport", content: VIEWPORT })]),
    // Inside an iframe, a link to "#part" would otherwise resolve against the outer page's URL.
    ...(options.routeTo ? [makeElement("base", { href: "about:srcdoc" })] : []),
    ...(isStyled ? [] : [makeElement("style", {}, THEME)]),
    ...(modules.size > 0 ? [makeElement("script", { type: "importmap" }, imports)] : []),
  );
  const doctype = document.childNodes.some(({ nodeName }) => nodeName === "#documentType") ? "" : "<!doctype html>";
  return { title, html: `${doctype}${serialize(document, { scriptingEnabled: false })}\n` };
}
