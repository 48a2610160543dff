import type { SettingsTable } from "../base/settings/setting.js";
import type { UnmetNeed } from "../catalog/availability.js";
import type { Traits } from "../policy/traits.js";
import { githubConnector } from "./connectors/github/connector.js";
import { linearConnector } from "./connectors/linear/connector.js";
import { railwayConnector } from "./connectors/railway/connector.js";
import { sentryConnector } from "./connectors/sentry/connector.js";
import type { BuiltinTool } from "./define.js";
import type { CheckoutContext } from "./tool-context.js";

/** The built-in tools that share a prefix, such as `fs`. The first call to one of them loads the family's code. */
interface Family {
  load(): Promise<{ default: BuiltinTool[] }>;
  /**
   * Returns what this machine lacks for the tools, such as a token. Searches call it too, so it must not call `load`.
   */
  lacks?(context: CheckoutContext): Promise<UnmetNeed | undefined>;
  /** The traits that all tools of the family have. */
  traits?: Partial<Traits>;
  /** The family's table in the settings, such as `[github]`. */
  settings?: SettingsTable;
  /** The environment variables that the family reads. `toolcrib init` has the hosts pass them on to the portal. */
  variables?: string[];
}

/** Every family of built-in tools, by the prefix of its tool names. */
export const FAMILIES = {
  fs: { load: () => import("./fs/index.js") },
  checkpoint: { load: () => import("./checkpoint/index.js") },
  shell: { load: () => import("./shell/index.js") },
  process: { load: () => import("./process/index.js") },
  git: { load: () => import("./git/index.js") },
  task: { load: () => import("./task/index.js") },
  stream: { load: () => import("./stream/index.js") },
  context: { load: () => import("./context/index.js") },
  verify: { load: () => import("./verify/index.js") },
  review: { load: () => import("./review/index.js") },
  skills: { load: () => import("./skills/index.js") },
  tools: { load: () => import("./tools/index.js") },
  artifact: { load: () => import("./artifact/index.js") },
  trace: { load: () => import("./trace/index.js") },
  github: githubConnector.family(() => import("./connectors/github/index.js")),
  linear: linearConnector.family(() => import("./connectors/linear/index.js")),
  sentry: sentryConnector.family(() => import("./connectors/sentry/index.js")),
  railway: railwayConnector.family(() => import("./connectors/railway/index.js")),
  browser: {
    load: () => import("./browser/index.js"),
    lacks: async ({ settings }) => (await import("./browser/chromium/executable.js")).lacksBrowser(settings),
  },
  design: { load: () => import("./design/index.js") },
  batch: { load: () => import("./batch/index.js") },
  code: { load: () => import("./code/index.js") },
  approval: { load: () => import("./approval/index.js") },
  person: { load: () => import("./person/index.js") },
  call: { load: () => import("./call/index.js") },
} satisfies Record<string, Family>;

export const FAMILIES_BY_NAME = new Map<string, Family>(Object.entries(FAMILIES));

/** The tables that families add to the settings. */
export const FAMILY_SETTINGS: Record<string, SettingsTable> = Object.fromEntries(
  [...FAMILIES_BY_NAME].flatMap(([name, { settings }]) => (settings ? [[name, settings]] : [])),
);
