import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { entryAt, isWithin, locate, statExisting } from "../../base/files/paths.js";
import { defineChange, refuseExisting, refuseRoot } from "./define-change.js";

export default defineChange({
  name: "fs.move",
  description: "Move or rename a file or folder.",
  input: z.strictObject({
    from: z.string().min(1),
    to: z.string().min(1).describe("The whole new path, not the folder to put it in."),
  }),
  example: { from: "src/old.ts", to: "src/new.ts" },
  keywords: "mv relocate directory",
  footprint: ({ from, to }, { checkout }) => ({
    brings: { from: locate(checkout, from, { keepLastLink: true }).absolute, to },
    reads: [from],
    writes: [from, to, ...(to.endsWith("/") ? [to + from.split("/").at(-1)] : [])].filter((path) => path !== "./"),
  }),
  changesFor(input, { checkout }) {
    const from = locate(checkout, input.from, { write: true, keepLastLink: true });
    const name = input.to.endsWith("/") && !statExisting(from).isDirectory() ? from.path.split("/").at(-1) : "";
    const to = locate(checkout, input.to + name, { write: true, keepLastLink: true });
    refuseRoot(from);
    const { ino } = statExisting(from);
    // On a case-insensitive file system, renaming a.ts to A.ts finds the file itself at the new path. Allow that.
    const recased =
      from.path !== to.path && from.path.toLowerCase() === to.path.toLowerCase() && entryAt(to.absolute)?.ino === ino;
    if (!recased) refuseExisting(to, "Give the whole new path, or fs.trash what is there first.");
    if (!recased && isWithin(from.absolute, to.absolute)) {
      throw new ToolError("CONFLICT", `${from.path} cannot move into itself.`, { next: "Pick a path outside it." });
    }
    return { changes: [{ kind: "move", from, place: to }], data: { from: from.path, to: to.path } };
  },
});
