import type * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { extend } from "../../base/extend.js";
import { applyChanges, type Change } from "../../base/files/editing/changes.js";
import { type CheckoutPath, entryAt, locate, requireRoot } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import type { Trash } from "../../base/files/trash.js";
import { checkoutMayBeSparse } from "../../base/git/sparse.js";
import type { CheckpointedCall } from "../../checkpoints/checkpoint.js";
import type { History } from "../../checkpoints/history.js";
import { countMasks, maskRefusal } from "../../policy/secrets/secrets.js";
import type { BuiltinTool } from "../define.js";
import type { BuiltinContext } from "../tool-context.js";
import { refuseOutsideCone } from "./outside-cone.js";
import { noteWrites } from "./seen-files.js";

interface ChangeTool<Name extends string, Schema extends z.ZodType, Data>
  extends Omit<BuiltinTool<Name, Schema>, "effect" | "plan" | "preview" | "run"> {
  footprint: NonNullable<BuiltinTool<Name, Schema>["footprint"]>;
  /** Reads the files, and returns the changes to make and the tool's result. It writes nothing itself. */
  changesFor(input: z.output<Schema>, context: BuiltinContext): { changes: Change[]; data: Data };
  /** The caller gives a file's whole content, and so knows it afterwards. */
  replacesWhole?: boolean;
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

async function applyWithCheckpoint(history: History, call: CheckpointedCall, changes: Change[], trash: Trash) {
  const { withCheckpointOfPaths } = await import("../../checkpoints/checkpoint.js");
  const paths = changes.flatMap((change) => [change.place.path, ...(change.kind === "move" ? [change.from.path] : [])]);
  const apply = () => applyChanges(changes, trash);
  await withCheckpointOfPaths(history, call, paths, async () => {
    if (changes.length <= 1) return apply();
    const { wholeOrNothing } = await import("../../checkpoints/restoring/interrupted.js");
    const { contentId } = await import("../../checkpoints/storage/contents.js");
    const intended = changes.map(
      (change) => [change.place.path, change.kind === "write" ? contentId(change.bytes) : null] as const,
    );
    return wholeOrNothing(history, call.tool, new Map(intended), apply);
  });
}

/** Declares a tool that changes files. It plans and writes under one lock, so that concurrent edits are never lost. */
export function defineChange<const Name extends string, Schema extends z.ZodType, Data>({
  changesFor,
  footprint,
  replacesWhole = false,
  ...tool
}: ChangeTool<Name, Schema, Data>): BuiltinTool<Name, Schema, Data> {
  async function planChanges(input: z.output<Schema>, context: BuiltinContext) {
    if (checkoutMayBeSparse(context.checkout)) {
      const { reads = [], writes = [] } = await footprint(input, context);
      const places = [...reads, ...writes].map((path) => locate(context.checkout, path, { keepLastLink: true }));
      await refuseOutsideCone(context, places);
    }
    const plan = changesFor(input, context);
    refuseMasks(plan.changes);
    return plan;
  }
  return {
    ...tool,
    effect: "write",
    traits: { runsPrograms: false, acceptsMasks: true },
    // A file tool knows its paths, so it makes its own checkpoint of just those.
    footprint: async (input, context) => extend(await footprint(input, context), { checkouts: [] }),
    async preview(input, context) {
      const { previewChanges } = await import("../../base/files/editing/preview.js");
      return previewChanges((await planChanges(input, context)).changes);
    },
    async run(input, context) {
      const { withFiles } = await import("../../checkpoints/checkpoint.js");
      return withFiles(context.taskServices, context, async (history) => {
        requireRoot(context.root);
        const { changes, data } = await planChanges(input, context);
        const remember = noteWrites(context, changes, replacesWhole);
        await applyWithCheckpoint(history, { tool: tool.name, traceId: context.traceId }, changes, context.trash);
        remember();
        return data;
      });
    },
  };
}

export function refuseExisting(place: CheckoutPath, next: string): void {
  if (entryAt(place.absolute)) throw new ToolError("CONFLICT", `${place.path} already exists.`, { next });
}

export function refuseRoot(place: CheckoutPath): void {
  if (place.path === ".")
    throw new ToolError("DENIED", "That is the checkout itself.", { next: "Name a file or folder in it." });
}
