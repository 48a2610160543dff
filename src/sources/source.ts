import type { JsonObject } from "../base/formats/json.js";
import type { Launch } from "../base/process/process.js";
import type { Lack } from "../catalog/availability.js";
import type { Binding, Needs, ToolEntry } from "../catalog/entry.js";
import type { Footprint } from "../policy/footprint.js";
import type { BuiltinContext, CheckoutContext } from "../tools/context.js";
import type { BuiltinTool } from "../tools/define.js";
import type { Servers } from "./mcp/servers.js";
import type { ReadContext, ReadResult } from "./read-result.js";

/** One item of `sources` in `manifest.config.json`, once it has been read. */
export interface SourceConfig {
  /** The file or folder that defines its tools, relative to the repository's root. Changing that needs approval. */
  path?: string;
}

/** A kind of source of tools: how it is configured, which manifest entries it gives, and how those run. */
export interface Source<Config extends SourceConfig = SourceConfig> {
  /** Its `kind` in `manifest.config.json`. */
  kind: string;
  /** Present if the source applies when there is no such file. With a `path` here, an item may give its own path. */
  byDefault?: Config;
  /** For an item with keys other than `path`: their descriptions, for the published JSON Schema. */
  keys?(): Promise<Record<string, string>>;
  /** Reads such an item, or throws `BadDeclaration`. `earlier` has the items of this kind that came before it. */
  configure?(item: JsonObject, earlier: Config[], root: string): Promise<Config>;
  /** The environment variables that an item names. `init` has the hosts pass these on to the portal. */
  variables?(config: Config): Promise<string[]>;
  /** Reads its tools. The first result is checked for changes on every use, so it should rest on few files. */
  read(config: Config, context: ReadContext): Promise<ReadResult[]>;
  /** How its tools run, by the `kind` of their bindings. */
  runners: Record<string, Runner>;
}

/** What the portal gives a source besides the context that a built-in tool has. */
export interface SourceServices {
  servers: Servers;
  trusted(): boolean;
  /** Checks what a tool declares under `needs`. */
  unmet(needs: Needs): Promise<Lack | undefined>;
  /** How to start the repository's code before a call is allowed, such as for its preview. */
  inspection(): Promise<Launch | undefined>;
}

export type DecideContext = CheckoutContext & SourceServices;
export type RunContext = BuiltinContext & SourceServices;

export interface Runner<OwnBinding extends Binding = Binding> {
  /** Where such a tool comes from, in words for a person. */
  origin(binding: OwnBinding): string;
  /** Present if the repository wrote these tools. Steering lists their names after this label. */
  listedAs?: string;
  /** The environment variables that the tool reads, besides those under its `needs`. */
  variables?(binding: OwnBinding): string[] | undefined;
  /** What keeps the tool from running here. By default, its `needs` are checked. */
  lacks?(entry: ToolEntry<OwnBinding>, context: DecideContext): Promise<Lack | undefined>;
  /** Loads the code that runs the tool. None of the repository's code may run yet. */
  load(entry: ToolEntry<OwnBinding>): Promise<LoadedTool>;
}

export interface LoadedTool extends Pick<BuiltinTool, "traits" | "forward"> {
  /** What it touches whatever its input, for `policy explain` without one. By default, the repository's code. */
  footprint?: Footprint;
  bind(input: JsonObject): Invocation;
}

/** A tool together with valid input. */
export interface Invocation {
  /** What it will touch. This must not run any of the repository's code, since nothing has been allowed yet. */
  footprint(context: DecideContext): Promise<Footprint>;
  /** Gets ready to run, unless policy has denied it. Returns true if that changed its footprint. */
  prepare?(context: DecideContext): Promise<boolean>;
  /** Shows what `run` would do. Undefined if the tool has nothing to show beyond its input. */
  preview(context: RunContext): Promise<string | undefined>;
  run(context: RunContext): Promise<unknown>;
}
