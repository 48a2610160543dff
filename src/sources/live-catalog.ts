import { join } from "node:path";
import { stateFolder } from "../base/files/state-folders.js";
import { fileStamp } from "../base/formats/typed-file.js";
import type { Repository } from "../base/git/repository.js";
import type { Glance } from "../base/glance.js";
import { type Catalog, createCatalog, readBuiltinManifest } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";
import { isTrusted } from "../policy/trust.js";
import { assemble } from "./assemble.js";
import { CONFIG_FILE, type ManifestConfig, readConfig, type SourceConfig } from "./config.js";
import type { ServerConfig } from "./mcp/server-config.js";
import { isCurrent, type Reading, Readings, type SourceContext } from "./readings.js";

/** Up to this many tool files are all checked on every use. */
const FEW_FILES = 100;
/** Beyond that, checking them all may take one part in this many of the time. */
const CHECK_RATIO = 50;
const RECENT_MS = 5;

/** A source's first reading is cheap to check, and changes when one of its files is added, removed or replaced. */
async function readSource({ kind, path }: SourceConfig, context: SourceContext): Promise<Reading[]> {
  const { root, readings } = context;
  const key = `${kind} ${path}`;
  if (kind === "builtin") return [];
  if (kind === "scripts") return (await import("./scripts/read.js")).scriptsSource(path, context);
  const read = async () =>
    kind === "cli"
      ? (await import("./cli/read.js")).readCliTools(root, path)
      : (await import("./project/read.js")).readProjectTools(root);
  return [readings.get(key) ?? readings.set(key, await read())];
}

interface Loaded {
  catalog: Catalog;
  config: ManifestConfig;
  sources: Reading[][];
  readingOf: Map<string, Reading>;
  checkAllAt: number;
}

/** The catalog of a repository, kept up with its files. Nothing is read until it is asked for. */
export class LiveCatalog {
  readonly #builtin = readBuiltinManifest();
  readonly #builtinByName = new Map(this.#builtin.tools.map((tool) => [tool.name, tool]));
  readonly #root: string;
  readonly #configStamp: () => string;
  readonly #trusted: () => boolean;
  #config: { stamp: string; value: Promise<ManifestConfig> } | undefined;
  #readings: Readings | undefined;
  #loaded: Loaded | undefined;
  #checkedAt = 0;
  #waiting: Promise<Loaded> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** `root` is the checkout to read from, by default the main one. `afresh` believes no earlier reading. */
  constructor(
    private readonly repository: Repository,
    private readonly options: {
      root?: string;
      afresh?: boolean;
      accepting?: boolean;
      glance?: Glance;
      trusted?: () => boolean;
    } = {},
  ) {
    this.#root = options.root ?? repository.main;
    const configFile = join(this.#root, CONFIG_FILE);
    const stamp = () => fileStamp(configFile);
    this.#configStamp = options.glance?.once(stamp) ?? stamp;
    this.#trusted = options.trusted ?? (() => isTrusted(repository));
  }

  #currentConfig(): Promise<ManifestConfig> {
    const stamp = this.#configStamp();
    if (this.#config?.stamp !== stamp) this.#config = { stamp, value: readConfig(this.#root) };
    return this.#config.value;
  }

  #holds(loaded: Loaded, thorough: boolean): boolean {
    if (!loaded.sources.every(([first]) => !first || isCurrent(this.#root, first))) return false;
    const started = performance.now();
    if (!thorough && started < loaded.checkAllAt) return true;
    const all = loaded.sources.flatMap((readings) => readings.slice(1));
    const holds = all.every((reading) => isCurrent(this.#root, reading));
    if (holds && all.length > FEW_FILES) loaded.checkAllAt = started + (performance.now() - started) * CHECK_RATIO;
    return holds;
  }

  async #refresh(thorough: boolean): Promise<Loaded> {
    this.#checkedAt = performance.now();
    const config = await this.#currentConfig();
    const trusted = this.#trusted();
    const last = this.#loaded;
    if (last?.config === config && last.catalog.trusted === trusted && this.#holds(last, thorough)) return last;

    const cacheFolder = join(stateFolder(this.repository), "cache");
    const copy = this.#root === this.repository.main ? join(cacheFolder, "tool.manifest.json") : undefined;
    this.#readings ??= new Readings(this.#root, copy, this.options.afresh ?? false);
    const { repository, options } = this;
    const context = {
      root: this.#root,
      trusted,
      cacheFolder,
      readings: this.#readings,
      repository,
      accepting: options.accepting ?? false,
    };
    const sources = await Promise.all([
      ...config.sources.map((source) => readSource(source, context)),
      ...config.servers.map(async (server) => [(await import("./mcp/read.js")).readServerSource(server, context)]),
    ]);
    this.#readings.save();

    const builtin = config.sources.some(({ kind }) => kind === "builtin") ? this.#builtin : { tools: [], core: [] };
    const catalog = createCatalog(assemble(builtin, sources.flat(), config), trusted);
    const readingOf = new Map(
      sources.flat().flatMap((reading) => reading.tools.map(({ entry }) => [entry.name, reading] as const)),
    );
    this.#loaded = { catalog, config, sources, readingOf, checkAllAt: 0 };
    return this.#loaded;
  }

  /** Those who ask before a check has begun share it. */
  #load(thorough: boolean): Promise<Loaded> {
    if (this.#waiting && !thorough) return this.#waiting;
    const loading = this.#queue.then(() => {
      this.#waiting = undefined;
      return this.#refresh(thorough);
    });
    this.#waiting = loading;
    this.#queue = loading.catch(() => {});
    return loading;
  }

  async servers(): Promise<ServerConfig[]> {
    return (await this.#currentConfig()).servers;
  }

  /** The files and folders that define tools. */
  async sourcePaths(): Promise<string[]> {
    return (await this.#currentConfig()).sources.map(({ path }) => path);
  }

  /** Without `thorough`, a file among very many that was changed in place may be noticed a moment late. */
  async current({ thorough = false } = {}): Promise<Catalog> {
    return (await this.#load(thorough)).catalog;
  }

  /** Enough to call a server's tool, which is compared with the server's own definition before it runs. */
  #recent(config: ManifestConfig): Catalog | undefined {
    const last = this.#loaded;
    const holds = last?.config === config && last.catalog.trusted === this.#trusted();
    return holds && performance.now() - this.#checkedAt < RECENT_MS ? last.catalog : undefined;
  }

  /** The tool as it is defined now. A built-in one is found without reading the others, so none can delay it. */
  async lookUp(name: string, { toCall = false } = {}): Promise<ToolEntry | undefined> {
    const builtin = this.#builtinByName.get(name);
    if (builtin && (await this.#currentConfig()).sources.some(({ kind }) => kind === "builtin")) return builtin;
    const known = toCall && this.#loaded?.readingOf.get(name)?.server && this.#recent(await this.#currentConfig());
    if (known) return known.lookUp(name);
    const { catalog, readingOf } = await this.#load(false);
    const reading = readingOf.get(name);
    return (reading && isCurrent(this.#root, reading) ? catalog : await this.current({ thorough: true })).lookUp(name);
  }

  async find(name: string): Promise<ToolEntry> {
    return (await this.lookUp(name)) ?? (await this.current()).find(name);
  }
}
