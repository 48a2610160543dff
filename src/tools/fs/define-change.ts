import type * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { applyChanges, type Change } from "../../base/files/editing/changes.js";
import { type CheckoutPath, entryAt } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { countMasks, maskRefusal } from "../../policy/secrets/secrets.js";
import type { BuiltinTool } from "../define.js";
import type { CheckoutContext } from "../tool-context.js";

interface ChangeTool<Name extends string, Schema extends z.ZodType, Data>
  extends Omit<BuiltinTool<Name, Schema>, "effect" | "plan" | "preview" | "run"> {
  footprint: NonNullable<BuiltinTool<Name, Schema>["footprint"]>;
  /** Reads the files, and returns the changes to make and the tool's result. It writes nothing itself. */
  changesFor(input: z.output<Schema>, context: CheckoutContext): { changes: Change[]; data: Data };
}

/** Refuses a write that adds a mask. Text copied from masked output would otherwise overwrite the real secret. */
function refuseMasks(changes: Change[]): void {
  const masksIn = (bytes: Buffer | undefined, path: string) =>
    bytes?.includes("[") ? countMasks(decodeText(bytes, path)?.text ?? "") : 0;
  for (const change of changes) {
    const { path } = change.place;
    const after = change.kind === "write" ? masksIn(change.bytes, path) : 0;
    if (change.kind === "write" && after > 0 && after > masksIn(change.before?.bytes, path)) throw maskRefusal(path);
  }
}

/** Declares a tool that changes files. It plans and writes under one lock, so that concurrent edits are never lost. */
export function defineChange<const Name extends string, Schema extends z.ZodType, Data>({
  changesFor,
  ...tool
}: ChangeTool<Name, Schema, Data>): BuiltinTool<Name, Schema, Data> {
  return {
    ...tool,
    effect: "write",
    traits: { runsPrograms: false, acceptsMasks: true },
    async preview(input, context) {
      const { previewChanges } = await import("../../base/files/editing/preview.js");
      const { changes } = changesFor(input, context);
      refuseMasks(changes);
      return previewChanges(changes);
    },
    run: (input, context) =>
      context.exclusively("files", () => {
        const { changes, data } = changesFor(input, context);
        refuseMasks(changes);
        applyChanges(changes, context.trash);
        return data;
      }),
  };
}

export function refuseExisting(place: CheckoutPath, next: string): void {
  if (entryAt(place.absolute)) throw new ToolError("CONFLICT", `${place.path} already exists.`, { next });
}

export function refuseRoot(place: CheckoutPath): void {
  if (place.path === ".")
    throw new ToolError("DENIED", "That is the checkout itself.", { next: "Name a file or folder in it." });
}
