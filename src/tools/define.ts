import type * as z from "zod";
import type { JsonObject } from "../base/formats/json.js";
import type { Effect } from "../policy/effects.js";
import type { Footprint } from "../policy/footprint.js";
import type { DeclaredTraits } from "../policy/traits.js";
import type { BuiltinContext, CheckoutContext, ToolContext } from "./context.js";

/** A tool in TypeScript, as a repository writes it. */
export interface Tool<
  Name extends string = string,
  Schema extends z.ZodType = z.ZodType,
  Data = unknown,
  Context = ToolContext,
> {
  /** Stable: programs call it. */
  name: Name;
  /** What it does, in a sentence or two that a model can choose by. */
  description: string;
  effect: Effect;
  input: Schema;
  /** By default, the name's first part. */
  category?: string;
  example?: z.input<Schema>;
  /** What is worth knowing only once the tool is chosen. `tools.describe` shows it. */
  notes?: string;
  /** Other words that someone might search for it by. */
  keywords?: string;
  /** In seconds. By default, 120. */
  timeout?: number;
  /** Without these the tool is still found, and a call says what would turn it on. */
  needs?: { command?: string | string[]; env?: string | string[]; login?: { check: string[]; fix: string } };

  /** Shows what `run` would do, and changes nothing. Without it, a dry run shows the input. */
  preview?(input: z.output<Schema>, context: Context): string | Promise<string>;
  /** Returns the envelope's `data`, or throws a `ToolError`. Long text belongs in a field named `text`. */
  run(input: z.output<Schema>, context: Context): Data | Promise<Data>;
}

/** A built-in tool. It is written the same way, and can tell policy more. */
export interface BuiltinTool<
  Name extends string = string,
  Schema extends z.ZodType = z.ZodType,
  Data = unknown,
  Plan = z.output<Schema>,
> extends Omit<Tool<Name, Schema>, "preview" | "run"> {
  traits?: DeclaredTraits;
  /** Hands the call to another built-in tool. It sees the input before that is validated. */
  forward?(input: JsonObject): { tool: string; input: JsonObject } | undefined;
  /**
   * Looks up what the call will act on, and changes nothing. It runs at most once for a call. `footprint`, `preview`
   * and `run` get its result in place of the input, so what runs is exactly what was decided and shown.
   */
  plan?(input: z.output<Schema>, context: CheckoutContext): Plan | Promise<Plan>;
  /** What this call touches, if policy needs to know more than the effect. */
  footprint?(plan: NoInfer<Plan>, context: CheckoutContext): Footprint | Promise<Footprint>;
  preview?(plan: NoInfer<Plan>, context: BuiltinContext): string | Promise<string>;
  run(plan: NoInfer<Plan>, context: BuiltinContext): Data | Promise<Data>;
}

/** Declares a built-in tool. The pipeline validates, times, bounds and traces it, so the tool does none of that. */
export function defineTool<const Name extends string, Schema extends z.ZodType, Data, Plan = z.output<Schema>>(
  tool: BuiltinTool<Name, Schema, Data, Plan>,
): BuiltinTool<Name, Schema, Data, Plan> {
  return tool;
}

export const zodFaults = ({ issues }: z.ZodError): string[] =>
  issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}.`);
