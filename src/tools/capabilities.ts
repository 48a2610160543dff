import { toToolError } from "../base/errors.js";
import type { Lack } from "../catalog/availability.js";
import type { BuiltinContext } from "./context.js";

const lackOf = (connect: () => Promise<unknown>): Promise<Lack | undefined> =>
  connect().then(() => undefined, toToolError);

/** The families that need something of this machine, each with the check for it. A check loads none of its family's tools. */
export const CAPABILITIES: Record<string, (context: BuiltinContext) => Promise<Lack | undefined>> = {
  github: (context) => lackOf(async () => (await import("./connectors/github/connect.js")).serviceOf(context)),
  linear: (context) => lackOf(async () => (await import("./connectors/linear/service.js")).linearOf(context)),
  sentry: (context) => lackOf(async () => (await import("./connectors/sentry/service.js")).sentryOf(context)),
  railway: (context) => lackOf(async () => (await import("./connectors/railway/service.js")).railwayOf(context)),
  browser: async ({ settings }) => (await import("./browser/chromium/executable.js")).lacksBrowser(settings),
};
