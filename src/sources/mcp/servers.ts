import { ToolError, toToolError } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import type { LoadedSettings } from "../../base/settings/settings.js";
import { lazy, within } from "../../base/waiting.js";
import type { UnmetNeed } from "../../catalog/availability.js";
import type { Catalog } from "../../catalog/catalog.js";
import { NO_REQUEST } from "../../policy/sandbox/request.js";
import type { Sandbox } from "../../policy/sandbox/sandbox.js";
import { SERVERS_REPORT } from "../../policy/sandbox/sandbox.js";
import { defaultConfinement } from "../../policy/sandbox/spec.js";
import { NOT_TRUSTED } from "../../policy/trust.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { Route } from "./calling.js";
import type { Program, ServerCheckout } from "./endpoint.js";
import type { Pool } from "./pool.js";
import type { ServerConfig } from "./server-config.js";

interface Dependencies {
  repository: Repository;
  stateFolder: string;
  sandbox: Sandbox;
  trusted(): boolean;
  settings(): Promise<LoadedSettings>;
  governing(root: string): Promise<string[]>;
  configs(): Promise<ServerConfig[]>;
  /** Resolves once child processes get the login shell's PATH. */
  ready(): Promise<void>;
}

/** The checkout that a server works in for this call, with its task's variables. */
async function checkoutOf({ root, mainCheckout, taskServices, workplace }: CheckoutContext): Promise<ServerCheckout> {
  if (root === mainCheckout) return { root, variables: {} };
  const { environmentOf, portsOf, processesFolderOf } = await import("../../tasks/worktree/workplace.js");
  const variables = await environmentOf(taskServices, workplace);
  const place = {
    root,
    task: workplace.id,
    ports: await portsOf(taskServices, workplace),
    processes: processesFolderOf(taskServices, workplace),
  };
  return { root, variables, place };
}

/** How long to wait after a failed listing before a search or steering request tries the server again. */
const RETRY_MS = 30_000;

/** The portal's interface to other MCP servers. The MCP client code is loaded only when a server is first needed. */
export class Servers {
  readonly #listings = new Map<string, { done: Promise<unknown>; retryAt: number }>();
  #pool: Pool | undefined;
  #closed = false;
  /** Whether any server has been started in the sandbox. */
  hasConfined = false;

  constructor(private readonly services: Dependencies) {}

  readonly #open = lazy(async () => {
    const [{ Pool }] = await Promise.all([import("./pool.js"), this.services.ready()]);
    if (this.#closed) throw new ToolError("CANCELLED", "The portal was closed.", { next: "Repeat the call." });
    this.#pool = new Pool(this.services.repository, {
      limit: async () => (await this.services.settings()).settings.servers.max_processes,
      confine: (program, checkout) => this.#confine(program, checkout),
    });
    return this.#pool;
  });

  /** A server runs in the sandbox if an agent can edit its code, or if the settings require that. */
  async #confine({ argv, cwd, env }: Program, { root, place, requested = NO_REQUEST }: ServerCheckout) {
    const { sandbox, repository } = this.services;
    const { settings } = await this.services.settings();
    if (settings.sandbox.mode === "off" || requested.sandbox === false) return undefined;
    const governing = await this.services.governing(root);

    const { runsCheckoutCode } = await import("../../policy/scripts/checkout-code.js");
    if (
      settings.sandbox.mode !== "required" &&
      !runsCheckoutCode(argv, { cwd, root, main: repository.main, governing })
    )
      return undefined;
    const usual = defaultConfinement(settings);
    const confinement = { ...usual, hosts: [...usual.hosts, ...requested.hosts] };
    this.hasConfined = true;
    return sandbox.launcher(confinement, { ...place, root, variables: Object.keys(env), report: SERVERS_REPORT });
  }

  async named(name: string): Promise<ServerConfig | undefined> {
    return (await this.services.configs()).find((config) => config.name === name);
  }

  /** Why a server may not be started: it is disabled, or the repository is not trusted. Undefined if it may be. */
  whyDisabled({ enabled }: Pick<ServerConfig, "enabled">): UnmetNeed | undefined {
    if (enabled === false) return { message: "it is turned off", next: "Ask the user to enable it in its entry." };
    return this.services.trusted() ? undefined : NOT_TRUSTED;
  }

  /** Why a server cannot be used: it may not be started, or its program or a variable is missing. Starts nothing. */
  async lacks(name: string, context: CheckoutContext): Promise<UnmetNeed | undefined> {
    const checkout = await checkoutOf(context);
    const config = await this.named(name);
    const off = config && this.whyDisabled(config);
    if (!config || off || this.#pool?.isLive(config, checkout)) return off;
    const { endpointOf, checkoutFor } = await import("./endpoint.js");
    try {
      endpointOf(config, this.services.repository, checkoutFor(config, this.services.repository, checkout));
      return undefined;
    } catch (error) {
      const { message, next } = toToolError(error);
      return { message, next };
    }
  }

  async route(name: string, context: CheckoutContext): Promise<Route> {
    const { signal, hide } = context;
    const config = await this.named(name);
    if (config) return { config, pool: await this.#open(), checkout: await checkoutOf(context), signal, hide };
    throw new ToolError("NOT_FOUND", `The MCP server ${name} has just been taken out.`, { next: "See tools.search." });
  }

  /** Starts a server for the checkout of `context`, if it is not running, and has it list its tools. */
  async refresh(name: string, context: CheckoutContext): Promise<void> {
    const [route, { send }] = await Promise.all([this.route(name, context), import("./calling.js")]);
    await send(route, true, (connection) => connection.refresh(route.signal));
  }

  /**
   * Asks a server for its tools, and stops it again. Resolves to the error if that fails, and otherwise to undefined.
   */
  async list(config: ServerConfig, root = this.services.repository.root): Promise<ToolError | undefined> {
    const listing = this.#open().then((pool) => pool.list(config, { root, variables: {} }));
    return listing.then(() => undefined, toToolError);
  }

  /**
   * Starts listing the servers whose tools are not known yet, and waits up to `timeoutMs`. Returns whether it waited.
   */
  async listUnknown({ servers, trusted }: Catalog, timeoutMs: number): Promise<boolean> {
    const names = servers.filter(({ enabled, listed }) => trusted && enabled && !listed).map(({ name }) => name);
    const unknown = (await this.services.configs()).filter(({ name }) => names.includes(name));
    const listings = unknown.map((config) => {
      const key = JSON.stringify(config);
      const earlier = this.#listings.get(key);
      if (earlier && Date.now() < earlier.retryAt) return earlier.done;
      const listing: { done: Promise<unknown>; retryAt: number } = {
        retryAt: Number.POSITIVE_INFINITY,
        done: this.list(config).then(() => (listing.retryAt = Date.now() + RETRY_MS)),
      };
      this.#listings.set(key, listing);
      return listing.done;
    });
    if (listings.length === 0 || timeoutMs === 0) return false;
    await within(Promise.all(listings), timeoutMs);
    return true;
  }

  async stopIn(root: string): Promise<void> {
    await this.#pool?.stopIn(root);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#pool?.close();
  }
}
