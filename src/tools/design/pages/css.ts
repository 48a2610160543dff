import {
  type ComponentValue,
  isFunctionNode,
  isSimpleBlockNode,
  isTokenNode,
  isWhiteSpaceOrCommentNode,
  parseListOfComponentValues,
} from "@csstools/css-parser-algorithms";
import { isTokenAtKeyword, isTokenSemicolon, isTokenString, isTokenURL, tokenize } from "@csstools/css-tokenizer";
import { ToolError } from "../../../base/errors.js";
import type { SourceFiles } from "./source-files.js";

const meaningful = (nodes: ComponentValue[]) => nodes.filter((node) => !isWhiteSpaceOrCommentNode(node));
const isCallOf = (name: string, node: ComponentValue | undefined) =>
  isFunctionNode(node) && node.getName().toLowerCase() === name;
const stringIn = (node: ComponentValue | undefined) =>
  isTokenNode(node) && isTokenString(node.value) ? node.value[4].value : undefined;

function parse(css: string, file: string): ComponentValue[] {
  try {
    return parseListOfComponentValues(tokenize({ css }));
  } catch {
    // Deep nesting is the only cause: like a browser, the parser recovers from every other error.
    throw new ToolError("TOO_LARGE", `The styles in ${file} are nested too deeply.`, {
      next: "Check that their brackets close.",
    });
  }
}

/** Returns the address in `url(a.png)` or `url("a.png")`. */
function addressIn(node: ComponentValue | undefined): string | undefined {
  if (isTokenNode(node) && isTokenURL(node.value)) return node.value[4].value;
  return isFunctionNode(node) && isCallOf("url", node) ? stringIn(meaningful(node.value)[0]) : undefined;
}

/** Wraps imported CSS in the `@layer`, `@supports` and `@media` rules that match the conditions of its `@import`. */
function underConditions(css: string, conditions: ComponentValue[]): string {
  const rest = [...conditions];
  const layer = /^layer$/i.test(String(rest[0])) || isCallOf("layer", rest[0]) ? rest.shift() : undefined;
  const supports = isCallOf("supports", rest[0]) ? rest.shift() : undefined;
  const rules = [
    layer && `@layer ${isFunctionNode(layer) ? layer.value.join("") : ""}`,
    isFunctionNode(supports) && `@supports (${supports.value.join("")})`,
    rest.length > 0 && `@media ${rest.join(" ")}`,
  ];
  return rules.reduce<string>((inner, rule) => (rule ? `${rule}{${inner}}` : inner), css);
}

/** Returns the CSS of the file `from` with its imports inlined, and its images and fonts embedded as data URLs. */
export function inlineCss(css: string, from: string, sources: SourceFiles, importers: string[] = []): string {
  const chain = [...importers, from];
  function imported([target, ...conditions]: ComponentValue[]): string {
    const path = sources.find(addressIn(target) ?? stringIn(target) ?? "", from);
    if (!path || chain.includes(path)) return "";
    return underConditions(inlineCss(sources.text(path), path, sources, chain), conditions);
  }
  function embedded(node: ComponentValue): string {
    const address = addressIn(node);
    const replacement = address === undefined ? undefined : (sources.embed(address, from) ?? "data:,");
    if (replacement !== address) return `url("${replacement}")`;
    if (!isFunctionNode(node) && !isSimpleBlockNode(node)) return node.toString();
    const [, opening] = isFunctionNode(node) ? node.name : node.startToken;
    // A bracket that is never closed has no end token.
    return opening + node.value.map(embedded).join("") + (node.endToken?.[1] ?? "");
  }
  let text = "";
  /** Collects the nodes between an `@import` and its semicolon. It is undefined outside an `@import`. */
  let importing: ComponentValue[] | undefined;
  for (const node of parse(css, from)) {
    if (importing && isTokenNode(node) && isTokenSemicolon(node.value)) {
      text += imported(meaningful(importing));
      importing = undefined;
    } else if (importing) importing.push(node);
    else if (isTokenNode(node) && isTokenAtKeyword(node.value) && /^import$/i.test(node.value[4].value)) importing = [];
    else text += embedded(node);
  }
  // Escape `</style`, which would end the <style> element that the result goes into.
  return (text + (importing ? imported(meaningful(importing)) : "")).replace(/<\/(?=style)/gi, "<\\/");
}
