import type { SettingsTable } from "../base/settings/setting.js";
import type { Lack } from "../catalog/availability.js";
import type { Traits } from "../policy/traits.js";
import type { CheckoutContext } from "./context.js";
import type { BuiltinTool } from "./define.js";

/** The built-in tools whose names share a first part. A family's code is loaded by the first call to one of them. */
export interface Family {
  load(): Promise<{ default: BuiltinTool[] }>;
  /** What this machine lacks for these tools, such as a token. It must not load them, since a search asks it too. */
  lacks?(context: CheckoutContext): Promise<Lack | undefined>;
  /** The traits that all of its tools have. */
  traits?: Partial<Traits>;
  /** Its table in the settings, which has the family's name. */
  settings?: SettingsTable;
  /** The environment variables that it reads. `init` has the hosts pass these on to the portal. */
  variables?: string[];
}
