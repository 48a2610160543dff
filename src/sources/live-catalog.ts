import { join } from "node:path";
import type { JsonObject } from "../base/formats/json.js";
import { fileFingerprint } from "../base/formats/small-text.js";
import type { Repository } from "../base/git/repository.js";
import type { RequestCache } from "../base/request-cache.js";
import { stateFolder } from "../base/state-folders.js";
import { type Catalog, createCatalog, readBuiltinManifest } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";
import { isTrusted } from "../policy/trust.js";
import { assemble } from "./assemble.js";
import { builtinSource } from "./builtin.js";
import { type ManifestConfig, readConfig, readSharedConfig } from "./config.js";
import { COMMITTED_MANIFEST, CONFIG_FILE, LOCAL_CONFIG_FILE, toolsInManifest } from "./manifest-files.js";
import { isCurrent, ReadCache, type ReadResult } from "./read-result.js";

/** Up to this many tool files, every file is checked for changes on every use. */
const MAX_FILES_ALWAYS_CHECKED = 100;
/** With more files than that, wait this many times as long as a full check took before doing the next one. */
const CHECK_RATIO = 50;
/** How long after a check the catalog may be reused, unchecked, to call an MCP server's tool. */
const RECENT_MS = 5;

const hasBuiltin = ({ sources }: ManifestConfig) => sources.some(({ source }) => source === builtinSource);

interface LiveCatalogOptions {
  /** The checkout to read tool definitions from. By default, the main checkout. */
  root?: string;
  /** Leaves out the person's own sources. Set this for anything that is written to a committed file. */
  sharedOnly?: boolean;
  /** Reads every file again, instead of using the results that are cached on disk. */
  ignoreCache?: boolean;
  /** Gives what servers and documents have now, and not what was recorded. `toolcrib manifest` sets this. */
  isRecording?: boolean;
  cache?: RequestCache;
  trusted?: () => boolean;
}

interface Loaded {
  catalog: Catalog;
  config: ManifestConfig;
  sources: ReadResult[][];
  resultOf: Map<string, ReadResult>;
  checkAllAt: number;
}

/** A repository's catalog, which reloads when its files change. The files are first read when it is first used. */
export class LiveCatalog {
  readonly #builtin = readBuiltinManifest();
  readonly #builtinByName = new Map(this.#builtin.tools.map((tool) => [tool.name, tool]));
  readonly #root: string;
  readonly #configFingerprint: () => string;
  readonly #trusted: () => boolean;
  #config: { fingerprint: string; value: Promise<ManifestConfig> } | undefined;
  #readCache: ReadCache | undefined;
  #loaded: Loaded | undefined;
  #checkedAt = 0;
  #waiting: Promise<Loaded> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly repository: Repository,
    private readonly options: LiveCatalogOptions = {},
  ) {
    this.#root = options.root ?? repository.main;
    const configFile = join(this.#root, CONFIG_FILE);
    const localFile = join(repository.main, LOCAL_CONFIG_FILE);
    const fingerprint = () => `${fileFingerprint(configFile)} ${fileFingerprint(localFile)}`;
    this.#configFingerprint = options.cache?.memoize(fingerprint) ?? fingerprint;
    this.#trusted = options.trusted ?? (() => isTrusted(repository));
  }

  config(): Promise<ManifestConfig> {
    const fingerprint = this.#configFingerprint();
    if (this.#config?.fingerprint !== fingerprint) {
      const value = this.options.sharedOnly
        ? readSharedConfig(this.#root)
        : readConfig(this.#root, this.repository.main);
      this.#config = { fingerprint, value };
    }
    return this.#config.value;
  }

  /**
   * Whether no file has changed. Each source's first result is always checked; the rest are throttled if there are
   * many.
   */
  #isUpToDate(loaded: Loaded, thorough: boolean): boolean {
    if (!loaded.sources.every(([first]) => !first || isCurrent(this.#root, first))) return false;
    const started = performance.now();
    if (!thorough && started < loaded.checkAllAt) return true;
    const all = loaded.sources.flatMap((results) => results.slice(1));
    const isUpToDate = all.every((result) => isCurrent(this.#root, result));
    if (isUpToDate && all.length > MAX_FILES_ALWAYS_CHECKED)
      loaded.checkAllAt = started + (performance.now() - started) * CHECK_RATIO;
    return isUpToDate;
  }

  async #refresh(thorough: boolean): Promise<Loaded> {
    this.#checkedAt = performance.now();
    const config = await this.config();
    const trusted = this.#trusted();
    const last = this.#loaded;
    if (last?.config === config && last.catalog.trusted === trusted && this.#isUpToDate(last, thorough)) return last;

    const cacheFolder = join(stateFolder(this.repository), "cache");
    const root = this.#root;
    const { repository, options } = this;
    const cacheFile = root === repository.main ? join(cacheFolder, "tool.manifest.json") : undefined;
    this.#readCache ??= new ReadCache(root, cacheFile, options.ignoreCache ?? false);
    const isRecording = options.isRecording ?? false;
    let committed: JsonObject[] | undefined;
    const committedTools = () => (committed ??= toolsInManifest(join(root, COMMITTED_MANIFEST)));
    const context = { root, committedTools, trusted, cacheFolder, readCache: this.#readCache, repository, isRecording };
    const sources = await Promise.all(config.sources.map((item) => item.source.read(item.config, context)));
    this.#readCache.save();

    const builtin = hasBuiltin(config) ? this.#builtin : { tools: [], core: [] };
    const catalog = createCatalog(assemble(builtin, sources.flat(), config), trusted);
    const resultOf = new Map(
      sources.flat().flatMap((result) => result.tools.map(({ entry }) => [entry.name, result] as const)),
    );
    this.#loaded = { catalog, config, sources, resultOf, checkAllAt: 0 };
    return this.#loaded;
  }

  /** Queues a check for changes. Callers that arrive before the check has started share it. */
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

  /** The files and folders that define tools. */
  async sourcePaths(): Promise<string[]> {
    return (await this.config()).sources.flatMap(({ config }) => config.path ?? []);
  }

  /** The current catalog. With very many tool files, an edit may be noticed a moment late unless `thorough` is set. */
  async current({ thorough = false } = {}): Promise<Catalog> {
    return (await this.#load(thorough)).catalog;
  }

  /**
   * The catalog, if it was checked a moment ago. That is fresh enough for calling an MCP server's tool, because the
   * tool is compared with the server's own definition before it runs.
   */
  #recent(config: ManifestConfig): Catalog | undefined {
    const last = this.#loaded;
    const isUpToDate = last?.config === config && last.catalog.trusted === this.#trusted();
    return isUpToDate && performance.now() - this.#checkedAt < RECENT_MS ? last.catalog : undefined;
  }

  /**
   * Finds a tool's current definition. A built-in tool is found without reading other sources, so they cannot delay it.
   */
  async lookUp(name: string, { toCall = false } = {}): Promise<ToolEntry | undefined> {
    const builtin = this.#builtinByName.get(name);
    if (builtin && hasBuiltin(await this.config())) return builtin;
    const known = toCall && this.#loaded?.resultOf.get(name)?.server && this.#recent(await this.config());
    if (known) return known.lookUp(name);
    const { catalog, resultOf } = await this.#load(false);
    const result = resultOf.get(name);
    return (result && isCurrent(this.#root, result) ? catalog : await this.current({ thorough: true })).lookUp(name);
  }

  async find(name: string): Promise<ToolEntry> {
    return (await this.lookUp(name)) ?? (await this.current()).find(name);
  }
}
