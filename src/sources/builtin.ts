import { extend } from "../base/extend.js";
import type { JsonObject } from "../base/formats/json.js";
import type { ToolEntry } from "../catalog/entry.js";
import { propertiesOf } from "../catalog/schema/json-schema.js";
import { invalidInput } from "../catalog/schema/validate.js";
import { type BuiltinTool, describeZodIssues } from "../tools/define.js";
import { FAMILIES_BY_NAME } from "../tools/families.js";
import type { CheckoutContext } from "../tools/tool-context.js";
import type { Invocation, Runner, Source } from "./source.js";

const familyOf = ({ name }: ToolEntry) => FAMILIES_BY_NAME.get(name.split(".")[0] ?? "");

function bind(entry: ToolEntry, tool: BuiltinTool, given: JsonObject): Invocation {
  // The input has passed the JSON Schema. Zod fills in defaults, and checks what a JSON Schema cannot express.
  const { data: input, error } = tool.input.safeParse(given);
  if (error) throw invalidInput(entry, describeZodIssues(error));
  let planned: unknown;
  function plan(context: CheckoutContext): unknown {
    planned ??= tool.plan?.(input, context) ?? input;
    return planned;
  }
  return {
    // Without a `footprint`, the plan is not made here, and so not until policy has decided.
    footprint: async (context) => (await tool.footprint?.(await plan(context), context)) ?? {},
    async preview(context) {
      const shown = await tool.preview?.(await plan(context), context);
      return { ...(typeof shown === "string" ? { text: shown } : shown), about: tool.description };
    },
    run: async (context) => tool.run(await plan(context), context),
  };
}

const runner: Runner = {
  origin: () => "built in",
  lacks: async (entry, context) =>
    (await familyOf(entry)?.lacks?.(context)) ?? (entry.needs && context.unmet(entry.needs)),
  async load(entry) {
    const family = familyOf(entry);
    const tool = (await family?.load())?.default.find(({ name }) => name === entry.name);
    if (!tool) throw new Error(`The manifest has ${entry.name}, but this build does not.`);
    const { traits } = tool;
    return {
      traits: (input) => extend(family?.traits ?? {}, typeof traits === "function" ? traits(input) : traits),
      forward: tool.forward,
      footprint: {},
      sandboxFields: Object.hasOwn(propertiesOf(entry.inputSchema), "sandbox") ? "declared" : undefined,
      bind: (input) => bind(entry, tool, input),
    };
  },
};

/** The tools that ship with toolcrib. Their manifest is written by the build, so there is nothing to read. */
export const builtinSource: Source = {
  kind: "builtin",
  byDefault: {},
  read: async () => [],
  runners: { builtin: runner },
};
