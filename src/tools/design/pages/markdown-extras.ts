import { parse } from "parse5";
import { diagramScripts } from "./diagrams.js";
import { attribute, type Element, elementsIn, makeElement, type Parent, prepend, replace } from "./markup.js";

function addCheckbox(item: Element): void {
  const holder = item.childNodes.slice(0, 2).find((node): node is Element => node.nodeName === "p") ?? item;
  const [text] = holder.childNodes;
  if (!text || !("value" in text) || !/^\[[ x]\] /i.test(text.value)) return;
  const checked = text.value[1] !== " ";
  text.value = text.value.slice("[ ]".length);
  prepend(holder, makeElement("input", { type: "checkbox", disabled: "", ...(checked && { checked: "" }) }));
}

function frameDiagram(source: Element): void {
  const frame = makeElement("figure", { class: "diagram" });
  replace(source, frame);
  prepend(frame, source);
}

/** Parses rendered Markdown as a whole document, because parse5 takes quadratic time for a fragment. */
export function parseBody(html: string): Parent {
  const document = parse(`<!doctype html><body>${html}`);
  return elementsIn(document).find(({ tagName }) => tagName === "body") ?? document;
}

/** Adds what markdown-it lacks: task lists and diagrams. Returns the scripts that the page then needs. */
export function addExtras(content: Parent): string[] {
  const elements = elementsIn(content);
  const diagrams = elements.filter(
    (block) => block.tagName === "pre" && attribute(block, "class") === "diagram-source",
  );
  diagrams.forEach(frameDiagram);
  elements.filter(({ tagName }) => tagName === "li").forEach(addCheckbox);
  return diagrams.length > 0 ? diagramScripts() : [];
}
