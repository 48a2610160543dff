import { ToolError } from "../../../base/errors.js";
import { hasValidChecksum } from "../pages/checksum.js";
import { indexPage, LISTING_FILE, listingText, parseListing } from "../pages/listing.js";
import type { Design } from "../pages/render.js";

/** Where a person has an index.html, the index takes the next name. */
const INDEX_NAMES = ["index.html", "designs.html"];

/** A destination's file; undefined where the path is free, and "" where something other than a file is in the way. */
export type ReadFile = (path: string) => Promise<string | undefined>;

/** What publishing a design does to a destination. Paths are from the destination's top. */
export interface Release {
  version: number;
  latest: string;
  page: string;
  index: string;
  /** Only those that change, in an order that can be repeated after a crash. */
  files: Map<string, string>;
}

const same = (found: string | undefined, wanted: string) => found?.replaceAll("\r", "") === wanted.replaceAll("\r", "");

const conflictAt = (path: string, next: string) =>
  new ToolError("CONFLICT", `${path} at the destination was written or edited by someone else. Nothing changed.`, {
    next,
  });

export async function planRelease(
  { name, title, html, hash, source, isNamed }: Design,
  read: ReadFile,
): Promise<Release> {
  const mayWrite = async (path: string) => {
    const found = await read(path);
    return found === undefined || hasValidChecksum(found);
  };
  const latest = `${name}/index.html`;
  if (!(await mayWrite(latest))) throw conflictAt(latest, "Publish under another name, or somewhere else.");
  const free = await Promise.all(INDEX_NAMES.map(mayWrite));
  const index = INDEX_NAMES[free.indexOf(true)];
  if (!index) throw conflictAt(`Each of ${INDEX_NAMES.join(" and ")}`, "Publish somewhere else.");

  const before = parseListing(await read(LISTING_FILE));
  const { versions = [], source: earlier = source } = before.find((design) => design.name === name) ?? {};
  if (earlier !== source && !isNamed) {
    throw new ToolError("CONFLICT", `The design ${name} at the destination was made from ${earlier}.`, {
      next: `Pass a name of its own; or "${name}", to make this its next version.`,
    });
  }
  const last = versions.at(-1);
  let version = last?.hash === hash ? last.version : (last?.version ?? 0) + 1;
  // A numbered page never changes, whoever wrote it.
  while (!same((await read(`${name}/v${version}.html`)) ?? html, html)) version++;
  const added = { version, hash, publishedAt: new Date().toISOString() };
  const designs =
    version === last?.version
      ? before
      : [{ name, title, source, versions: [...versions, added] }, ...before.filter((design) => design.name !== name)];

  const page = `${name}/v${version}.html`;
  const files = new Map([
    [page, html],
    [latest, html],
    [index, indexPage(designs)],
    [LISTING_FILE, listingText(designs)],
  ]);
  for (const [path, content] of files) if (same(await read(path), content)) files.delete(path);
  return { version, latest, page, index, files };
}
