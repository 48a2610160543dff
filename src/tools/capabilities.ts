import type { Lack } from "../catalog/availability.js";
import type { BuiltinContext } from "./context.js";

/** The families that need something of this machine, each with the check for it. A check loads none of its family's tools. */
export const CAPABILITIES: Record<string, (context: BuiltinContext) => Promise<Lack | undefined>> = {
  browser: async ({ settings }) => (await import("../browser/executable.js")).lacksBrowser(settings),
};
