import type { Footprint } from "../policy/footprint.js";
import type { BuiltinContext } from "../tools/context.js";

/** A tool with its input, ready to go. Every kind of binding gives the pipeline one of these. */
export interface Invocation {
  /** What it will touch. This must not run any of the repository's code: nothing has been allowed yet. */
  footprint(context: BuiltinContext): Promise<Footprint>;
  /** Makes it ready, once policy has not denied it. True where that has changed its footprint. */
  prepare?(context: BuiltinContext): Promise<boolean>;
  /** Shows what `run` would do. Undefined where the tool has nothing to show beyond its input. */
  preview(context: BuiltinContext): Promise<string | undefined>;
  run(context: BuiltinContext): Promise<unknown>;
}
