import { type DefaultTreeAdapterTypes, defaultTreeAdapter, html } from "parse5";

export type Element = DefaultTreeAdapterTypes.Element;
export type Parent = DefaultTreeAdapterTypes.ParentNode;

export const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** Serialises JSON for a <script> element. "<" is escaped, so that the data cannot end the element. */
export const scriptJson = (value: unknown): string => JSON.stringify(value).replaceAll("<", "\\u003c");

/**
 * Lists all elements in document order, including those in a <template>. Callers may change the tree as they iterate.
 */
export function elementsIn(root: Parent): Element[] {
  const found: Element[] = [];
  const waiting = root.childNodes.toReversed();
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    if (!("tagName" in node)) continue;
    found.push(node);
    for (const child of ("content" in node ? node.content : node).childNodes.toReversed()) waiting.push(child);
  }
  return found;
}

export const attribute = ({ attrs }: Element, name: string): string | undefined =>
  attrs.find((candidate) => candidate.name === name)?.value;

/** Sets an attribute, or removes it if `value` is undefined. */
export function setAttribute(element: Element, name: string, value: string | undefined): void {
  element.attrs = element.attrs.filter((candidate) => candidate.name !== name);
  if (value !== undefined) element.attrs.push({ name, value });
}

export const textOf = (parent: Parent): string =>
  parent.childNodes.map((node) => ("value" in node ? node.value : "tagName" in node ? textOf(node) : "")).join("");

export function setText(element: Element, text: string): void {
  element.childNodes = [];
  if (text) defaultTreeAdapter.insertText(element, text);
}

export function makeElement(tag: string, attributes: Record<string, string>, text = ""): Element {
  const attrs = Object.entries(attributes).map(([name, value]) => ({ name, value }));
  const element = defaultTreeAdapter.createElement(tag, html.NS.HTML, attrs);
  setText(element, text);
  return element;
}

export function prepend(parent: Parent, ...elements: Element[]): void {
  for (const element of elements) element.parentNode = parent;
  parent.childNodes.unshift(...elements);
}

export function replace(element: Element, ...others: Parent["childNodes"]): void {
  const parent = element.parentNode;
  if (!parent) return;
  for (const other of others) other.parentNode = parent;
  parent.childNodes.splice(parent.childNodes.indexOf(element), 1, ...others);
  element.parentNode = null;
}
