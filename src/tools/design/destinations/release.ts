import { ToolError } from "../../../base/errors.js";
import { hasValidChecksum } from "../pages/checksum.js";
import { indexPage, LISTING_FILE, listingText, parseListing } from "../pages/listing.js";
import type { Design } from "../pages/render.js";

/** The names for the list of designs. The second is used if the destination has someone else's index.html. */
const INDEX_NAMES = ["index.html", "designs.html"];

/** Reads a file at a destination. Gives undefined if the path is free, and "" if a folder or link is in the way. */
export type ReadFile = (path: string) => Promise<string | undefined>;

/** The changes that publishing a design makes at a destination. Paths are relative to the destination. */
export interface Release {
  version: number;
  latest: string;
  page: string;
  index: string;
  /** The files that change, by path. They are ordered so that publishing can safely be repeated after a crash. */
  files: Map<string, string>;
}

const same = (found: string | undefined, wanted: string) => found?.replaceAll("\r", "") === wanted.replaceAll("\r", "");

const conflictAt = (path: string, next: string) =>
  new ToolError("CONFLICT", `${path} at the destination was written or edited by someone else. Nothing changed.`, {
    next,
  });

/** Picks the design's version number and the files to write. Throws rather than overwrite someone else's file. */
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
  // Never overwrite a numbered page, whoever wrote it: skip to a number that is free or has the same content.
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
