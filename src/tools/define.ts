import type * as z from "zod";
import type { JsonObject } from "../base/formats/json.js";
import type { Effect } from "../policy/effects.js";
import type { Footprint } from "../policy/footprint.js";
import type { DeclaredTraits } from "../policy/traits.js";
import type { Delivery } from "../store/approval-records.js";
import type { BuiltinContext, CheckoutContext, ToolContext } from "./tool-context.js";

/** A tool that a repository defines in TypeScript. */
export interface Tool<
  Name extends string = string,
  Schema extends z.ZodType = z.ZodType,
  Data = unknown,
  Context = ToolContext,
> {
  /** Programs call the tool by this name, so it should not change. */
  name: Name;
  /** What the tool does, in a sentence or two from which a model can choose it. */
  description: string;
  effect: Effect;
  input: Schema;
  /** By default, the part of the name before the first dot. */
  category?: string;
  example?: z.input<Schema>;
  /** Details that matter only after the tool has been chosen. `tools.describe` shows them. */
  notes?: string;
  /** More words by which a search should find the tool. */
  keywords?: string;
  /** The time limit of a call, in seconds. By default, 120. */
  timeout?: number;
  /** What the tool requires. If something is missing, the tool is still listed, and a call explains what to set up. */
  needs?: { command?: string | string[]; env?: string | string[]; login?: { check: string[]; fix: string } };

  /** Shows what `run` would do, and changes nothing. If there is no `preview`, a dry run shows the input. */
  preview?(input: z.output<Schema>, context: Context): string | Promise<string>;
  /** Returns the envelope's `data`, or throws a `ToolError`. Long text belongs in a field named `text`. */
  run(input: z.output<Schema>, context: Context): Data | Promise<Data>;
}

/** What a built-in tool shows of a call before it runs. */
export interface Shown {
  /** By default, the input. */
  text?: string;
  /** The question for the person who decides, such as "Merge 'Round totals' into main?". */
  title?: string;
  /** The description of a built-in tool, from which a title can be made. */
  about?: string;
  delivery?: Delivery;
}

/** A built-in tool. It is written like a repository's `Tool`, and can also declare traits, a plan and a footprint. */
export interface BuiltinTool<
  Name extends string = string,
  Schema extends z.ZodType = z.ZodType,
  Data = unknown,
  Plan = z.output<Schema>,
> extends Omit<Tool<Name, Schema>, "preview" | "run"> {
  traits?: DeclaredTraits;
  /** Hands the call to another built-in tool. `input` has not been validated yet. */
  forward?(input: JsonObject): { tool: string; input: JsonObject } | undefined;
  /**
   * Looks up what the call will act on, and changes nothing. It runs at most once for a call. `footprint`, `preview`
   * and `run` get its result in place of the input, so what runs is exactly what was decided and shown.
   */
  plan?(input: z.output<Schema>, context: CheckoutContext): Plan | Promise<Plan>;
  /** Tells policy what this call touches, such as the paths that it reads, if the effect alone is not enough. */
  footprint?(plan: NoInfer<Plan>, context: CheckoutContext): Footprint | Promise<Footprint>;
  preview?(plan: NoInfer<Plan>, context: BuiltinContext): string | Shown | Promise<string | Shown>;
  run(plan: NoInfer<Plan>, context: BuiltinContext): Data | Promise<Data>;
}

/** Declares a built-in tool. The pipeline validates, times, bounds and traces it, so the tool does none of that. */
export function defineTool<const Name extends string, Schema extends z.ZodType, Data, Plan = z.output<Schema>>(
  tool: BuiltinTool<Name, Schema, Data, Plan>,
): BuiltinTool<Name, Schema, Data, Plan> {
  return tool;
}

export const describeZodIssues = ({ issues }: z.ZodError): string[] =>
  issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}.`);
