import type { Sources } from "./sources.js";

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'`;
const ADDRESS = String.raw`url\(\s*(?:${STRING}|[^\s"'()]*)\s*\)`;
/** Comments and strings are matched only so that nothing inside them is. */
const TOKEN = new RegExp(
  String.raw`/\*[^]*?(?:\*/|$)|@import\s*(${ADDRESS}|${STRING})([^;{}]*);?|(${ADDRESS})|${STRING}`,
  "gi",
);
const CONDITIONS = /^\s*(layer(?:\(([^)]*)\))?)?\s*(?:supports(\((?:[^()]|\([^()]*\))*\)))?(.*)$/is;

const referenceIn = (token: string) =>
  token
    .replace(/^url\(\s*|\s*\)$/gi, "")
    .replace(/^["']|["']$/g, "")
    .replace(/\\([^\da-f])/gi, "$1");

function underConditions(css: string, conditions: string): string {
  const [, layered, layer = "", supports, media = ""] = CONDITIONS.exec(conditions) ?? [];
  const rules = [layered && `@layer ${layer}`, supports && `@supports ${supports}`, media.trim() && `@media ${media}`];
  return rules.reduce<string>((inner, rule) => (rule ? `${rule}{${inner}}` : inner), css);
}

/** The styles of the file `from`, with all that they import or point to inside them. */
export function inlineCss(css: string, from: string, sources: Sources, importers: string[] = []): string {
  const chain = [...importers, from];
  return css
    .replace(TOKEN, (token, imported: string | undefined, conditions: string, address: string | undefined) => {
      if (address) {
        const reference = referenceIn(address);
        const embedded = sources.embed(reference, from) ?? "data:,";
        return embedded === reference ? token : `url("${embedded}")`;
      }
      if (!imported) return token;
      const path = sources.find(referenceIn(imported), from);
      if (!path || chain.includes(path)) return "";
      return underConditions(inlineCss(sources.text(path), path, sources, chain), conditions);
    })
    .replace(/<\/(?=style)/gi, "<\\/");
}
