import { toToolError } from "../../base/errors.js";
import type { SettingsTable, ValuesOf } from "../../base/settings/setting.js";
import type { UnmetNeed } from "../../catalog/availability.js";
import type { Traits } from "../../policy/traits.js";
import type { CheckoutContext } from "../tool-context.js";

/**
 * Describes an outside service that built-in tools talk to, such as Linear. The start-up hook loads every connector, so
 * a connector's file must import little.
 */
interface Connector<Table extends SettingsTable, Client> {
  /** The prefix of the connector's tool names, and the name of its table in the settings. */
  name: string;
  /** The environment variables that the connector reads. */
  variables: string[];
  settings: Table;
  /** Returns the client that the tools send requests with, or throws `unavailable(...)` with what the user must do. */
  connect(settings: ValuesOf<Table>, context: CheckoutContext): Client;
  /** Traits for this connector's tools, added to the traits that all connectors' tools have. */
  traits?: Partial<Traits>;
}

export function defineConnector<Table extends SettingsTable, Client>(connector: Connector<Table, Client>) {
  // The cast is safe because `readSettings` filled this table from `connector.settings`.
  const settingsIn = (settings: object) => Reflect.get(settings, connector.name) as ValuesOf<Table>;
  const connect = (context: CheckoutContext) => connector.connect(settingsIn(context.settings), context);
  const lacks = (context: CheckoutContext): Promise<UnmetNeed | undefined> =>
    (async () => connect(context))().then(() => undefined, toToolError);
  const traits: Partial<Traits> = { checkout: "none", runsPrograms: false, textIsOneField: true, ...connector.traits };
  const { settings, variables } = connector;
  /** Builds the connector's entry for the list in `families.ts`. `load` imports its tools. */
  const family = <Load>(load: Load) => ({ load, lacks, traits, settings, variables });
  return { settingsIn, connect, family };
}
