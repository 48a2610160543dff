import type { JsonObject } from "../base/formats/json.js";
import type { Launch } from "../base/process/process.js";
import type { UnmetNeed } from "../catalog/availability.js";
import type { Binding, Needs, ToolEntry } from "../catalog/entry.js";
import type { Footprint } from "../policy/footprint.js";
import type { BuiltinTool, Shown } from "../tools/define.js";
import type { BuiltinContext, CheckoutContext } from "../tools/tool-context.js";
import type { Servers } from "./mcp/servers.js";
import type { ReadContext, ReadResult } from "./read-result.js";

/** One item of `sources` in `manifest.config.json`, once it has been read. */
export interface SourceConfig {
  /** The file or folder that defines the tools, relative to the repository's root. Editing it needs approval. */
  path?: string;
}

/** A kind of source of tools: how it is configured, which manifest entries it gives, and how those run. */
export interface Source<Config extends SourceConfig = SourceConfig> {
  /** The source's `kind` in `manifest.config.json`. */
  kind: string;
  /** The config to use if there is no `manifest.config.json`. If it has a `path`, an item may override that path. */
  byDefault?: Config;
  /** For a source with keys other than `path`: the keys' descriptions, for the published JSON Schema. */
  keys?(): Promise<Record<string, string>>;
  /** Parses an item with such keys, or throws `BadDeclaration`. `earlier` has the preceding items of the same kind. */
  configure?(item: JsonObject, earlier: Config[], root: string): Promise<Config>;
  /** The environment variables that an item names. `init` has the hosts pass these on to the portal. */
  variables?(config: Config): Promise<string[]>;
  /**
   * Reads the source's tools. The first result is checked for changes on every use, so it should depend on few files.
   */
  read(config: Config, context: ReadContext): Promise<ReadResult[]>;
  /** How the source's tools run, by the `kind` of their bindings. */
  runners: Record<string, Runner>;
}

/** What the portal gives a source besides the context that a built-in tool has. */
export interface SourceServices {
  servers: Servers;
  trusted(): boolean;
  /** The configs of all sources of one kind, as they are now. */
  configsOf<Config extends SourceConfig>(source: Source<Config>): Promise<Config[]>;
  /** The paths in the checkout that no agent can change without asking. */
  governing(): Promise<string[]>;
  /** Checks a tool's `needs`, and returns what this machine lacks, if anything. */
  unmet(needs: Needs): Promise<UnmetNeed | undefined>;
  /** How to launch the repository's code before a call is allowed, as for a preview. Undefined means no sandbox. */
  inspection(): Promise<Launch | undefined>;
}

export type DecideContext = CheckoutContext & SourceServices;
export type RunContext = BuiltinContext & SourceServices;

export interface Runner<OwnBinding extends Binding = Binding> {
  /** Says where a tool comes from, in words for a person, such as "the MCP server docs". */
  origin(binding: OwnBinding): string;
  /** Present if the repository wrote these tools. Steering lists their names after this label. */
  listedAs?: string;
  /** Set if `doctor` should say when these tools are unavailable. It always does for those that have `listedAs`. */
  isCheckedByDoctor?: true;
  /** The environment variables that the tool reads, besides those under its `needs`. */
  variables?(binding: OwnBinding): string[] | undefined;
  /** What keeps the tool from running here. By default, its `needs` are checked. */
  lacks?(entry: ToolEntry<OwnBinding>, context: DecideContext): Promise<UnmetNeed | undefined>;
  /** Loads the code that runs the tool. None of the repository's code may run yet. */
  load(entry: ToolEntry<OwnBinding>): Promise<LoadedTool>;
}

export interface LoadedTool extends Pick<BuiltinTool, "traits" | "forward"> {
  /**
   * The tool's footprint for any input, used by `policy explain` if no input is given. By default, the tool is assumed
   * to run the repository's code.
   */
  footprint?: Footprint;
  /** Set if the tool takes `hosts` and `sandbox`: "declared" in its schema, or "added" to a schema that is the repository's own. */
  sandboxFields?: "declared" | "added" | undefined;
  bind(input: JsonObject): Invocation;
}

/** A tool together with valid input. */
export interface Invocation {
  /** What the call will touch. This must not run any of the repository's code, since nothing has been allowed yet. */
  footprint(context: DecideContext): Promise<Footprint>;
  /**
   * Prepares to run, as by starting an MCP server. Skipped if policy denies the call. Returns true if the footprint may
   * have changed, so that policy decides again.
   */
  prepare?(context: DecideContext): Promise<boolean>;
  /** Shows what `run` would do. Undefined if the tool has nothing to show beyond its input. */
  preview(context: RunContext): Promise<string | Shown | undefined>;
  run(context: RunContext): Promise<unknown>;
}
