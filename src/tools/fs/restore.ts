import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { locate } from "../../base/files/paths.js";
import type { CheckoutContext } from "../tool-context.js";
import { defineChange, refuseExisting } from "./define-change.js";

const ACCESS = { write: true, keepLastLink: true };

function findInTrash({ checkout, trash }: CheckoutContext, path: string | undefined, id: string | undefined) {
  const was = path && locate(checkout, path, ACCESS).path;
  return trash.list().find((item) => (id ? item.id === id : item.path === was && item.root === checkout.root));
}

export default defineChange({
  name: "fs.restore",
  description: "Bring back a file or folder that fs.trash or fs.patch deleted.",
  input: z.strictObject({
    path: z.string().min(1).optional().describe("Where it was. The latest deletion there is restored."),
    id: z.string().optional().describe("The id that the deletion returned."),
    to: z.string().min(1).optional().describe("Another place to put it."),
  }),
  example: { path: "src/unused.ts" },
  keywords: "undo undelete recover removed accidentally",
  footprint({ path, id, to }, context) {
    const item = findInTrash(context, path, id);
    if (!item) return {};
    // Restoring to another path counts as a read. Otherwise a secret file could be renamed and read without approval.
    return {
      reads: to ? [item.path] : [],
      writes: [to ?? item.path],
      brings: { from: context.trash.contentOf(item.id), to: to ?? item.path },
    };
  },
  changesFor({ path, id, to }, context) {
    const { checkout, trash } = context;
    const item = findInTrash(context, path, id);
    if (!item) {
      const latest = trash.list().slice(0, 20);
      const listing = latest.map((item) => `${item.path} (${item.id})`).join(", ");
      const holds = listing ? `The trash holds: ${listing}.` : "The trash is empty.";
      const next = `What a command or an edit destroyed is in a checkpoint: see checkpoint.list, then checkpoint.restore. ${holds}`;
      if (!id && !path) throw new ToolError("VALIDATION_ERROR", "Give a path or an id.", { next });
      throw new ToolError("NOT_FOUND", `${id ?? path} is not in the trash.`, { next });
    }
    const place = locate(checkout, to ?? item.path, ACCESS);
    refuseExisting(place, "Pass to, with another path.");
    return { changes: [{ kind: "restore", place, id: item.id }], data: { path: place.path } };
  },
});
