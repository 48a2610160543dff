import { readFile } from "node:fs/promises";
import { dirname, join, parse, resolve } from "node:path";
import { ToolError } from "../../../base/errors.js";
import { writeAtomically } from "../../../base/files/atomic.js";
import { type Checkout, entryAt, isWithin, locate } from "../../../base/files/paths.js";
import { expandHome } from "../../../base/process/which.js";
import { DESIGN_LIMITS } from "../pages/source-files.js";
import type { Destination } from "./destination.js";
import { planRelease, type ReadFile } from "./release.js";

export function folderDestination(given: string, checkout: Checkout): Destination {
  const requested = resolve(checkout.root, expandHome(given));
  // A folder outside the checkout is allowed only if its own path says so, not if a link in the checkout leads there.
  // `locate` refuses git's and toolcrib's own folders in both cases.
  const bounds = isWithin(checkout.root, requested) ? checkout : { ...checkout, root: parse(requested).root };
  const folder = locate(bounds, requested, { write: true }).absolute;
  if (entryAt(folder)?.isDirectory() === false) {
    throw new ToolError("CONFLICT", `${given} is a file.`, { next: "Name a folder to publish into." });
  }
  const isInside = isWithin(checkout.root, folder);

  const read: ReadFile = async (path) => {
    const file = join(folder, path);
    if (entryAt(dirname(file))?.isDirectory() === false) return "";
    const entry = entryAt(locate(bounds, file, { write: true, keepLastLink: true }).absolute);
    if (!entry) return undefined;
    return entry.isFile() && entry.size <= 2 * DESIGN_LIMITS.page ? readFile(file, "utf8") : "";
  };

  return {
    plan: async (design) => ({
      release: await planRelease(design, read),
      description: `the folder ${folder}${isInside ? "" : ", OUTSIDE the checkout"}`,
    }),
    footprint: async (design) => ({
      grant: `publish designs to the folder ${folder}`,
      writes: isInside ? [...(await planRelease(design, read)).files.keys()].map((path) => join(folder, path)) : [],
    }),
    async publish(design) {
      const release = await planRelease(design, read);
      for (const [path, content] of release.files) writeAtomically(join(folder, path), content);
      return { release, where: { folder }, warnings: [] };
    },
  };
}
