import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { withChecksum } from "./checksum.js";
import { layout } from "./layout.js";
import { escapeHtml } from "./markup.js";
import { slugOf } from "./names.js";

export const LISTING_FILE = "toolcrib-designs.json";

const schema = z.object({
  designs: z.array(
    z.object({
      name: z.string().refine((name) => name !== "" && name === slugOf(name)),
      title: z.string(),
      source: z.string().optional(),
      versions: z.array(z.object({ version: z.int().positive(), hash: z.string(), publishedAt: z.string() })).min(1),
    }),
  ),
});

/** The designs at a destination, the most recently published first. */
export type Listing = z.output<typeof schema>["designs"];

export function parseListing(text: string | undefined): Listing {
  try {
    return text === undefined ? [] : schema.parse(JSON.parse(text)).designs;
  } catch {
    throw new ToolError("CONFLICT", `${LISTING_FILE} at the destination is not as toolcrib writes it.`, {
      next: "Ask the user to restore it, or publish somewhere else.",
    });
  }
}

export const listingText = (designs: Listing): string => `${JSON.stringify({ designs }, null, 2)}\n`;

const STYLE = `
article{margin:1rem 0;padding:1rem 1.25rem;border:1px solid var(--line);border-radius:10px}
article h2{margin:0;padding:0;border:0;font-size:1.15rem}
article a{text-decoration:none}
article p{margin:.3rem 0 0}
article p a{margin-left:.3rem;padding:.1rem .45rem;border-radius:4px;background:var(--panel)}`;

function card({ name, title, versions }: Listing[number]): string {
  const folder = encodeURIComponent(name);
  const links = versions.toReversed().map(({ version }) => `<a href="${folder}/v${version}.html">v${version}</a>`);
  const day = escapeHtml(versions.at(-1)?.publishedAt.slice(0, 10) ?? "");
  return `<article><h2><a href="${folder}/index.html">${escapeHtml(title)}</a></h2>
<p class="quiet">${escapeHtml(name)} · ${day} ${links.join(" ")}</p></article>`;
}

export const indexPage = (designs: Listing): string =>
  withChecksum(
    layout({ title: "Designs", style: STYLE, body: `<main><h1>Designs</h1>\n${designs.map(card).join("\n")}</main>` }),
  );
