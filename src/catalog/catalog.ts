import { readFileSync } from "node:fs";
import { ToolError } from "../base/errors.js";
import { describeProblem, type Problem } from "../base/formats/small-text.js";
import { nearest, normalizeName } from "../base/nearest.js";
import { packagePath } from "../base/package.js";
import { clip } from "../base/text.js";
import { lazy } from "../base/waiting.js";
import type { UnmetNeed } from "./availability.js";
import type { BuiltinManifest, ToolEntry } from "./entry.js";
import { signatureOf } from "./schema/signature.js";
import type { SearchOptions } from "./tool-search.js";

/** What is known about a configured MCP server without starting it. */
export interface ServerStatus {
  name: string;
  enabled: boolean;
  /** Whether the server's tools are known. */
  listed: boolean;
  tools: ToolEntry[];
  failure: UnmetNeed | undefined;
}

export interface Manifest {
  /** Built-in tools in their own order, then the rest by name. */
  tools: ToolEntry[];
  core: ToolEntry[];
  problems: Problem[];
  /** Names that two of the repository's tools both use. Neither tool can be called. */
  clashes: Map<string, Problem>;
  servers: ServerStatus[];
  /** True if some tools are only a guess until the repository is trusted. */
  needsTrust: boolean;
}

/** A snapshot of the manifest, with functions to look up and search its tools. */
export interface Catalog extends Manifest {
  readonly trusted: boolean;
  /**
   * Finds a tool by its name, or by an unambiguous variant such as `fs_read`. Throws `CONFIG_ERROR` if the file that
   * defines the tool is broken.
   */
  lookUp(name: string): ToolEntry | undefined;
  /**
   * Like `lookUp`, but throws `UNKNOWN_TOOL` if there is no such tool. It runs a search to suggest the nearest names.
   */
  find(name: string): Promise<ToolEntry>;
  search(query: string, options: SearchOptions<ToolEntry>): Promise<ToolEntry[]>;
}

export function readBuiltinManifest(): BuiltinManifest {
  return JSON.parse(readFileSync(packagePath("dist", "builtin.manifest.json"), "utf8"));
}

export function createCatalog(manifest: Manifest, trusted: boolean): Catalog {
  const { tools, clashes, problems } = manifest;
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const spelledLike = (name: string) => tools.filter((tool) => normalizeName(tool.name) === normalizeName(name));
  const index = lazy(async () => (await import("./tool-search.js")).createToolSearch(tools));
  const search: Catalog["search"] = async (query, options) => {
    const ranked = await (await index())(query, options);
    // The ranker corrects typos in words, but the parts of a name such as `fs.raed` are too short for that.
    const misspelt =
      /^\w+[._]\S+$/.test(query) && spelledLike(query).length === 0 ? nearest(query, byName.keys(), 1) : [];
    const meant = misspelt.flatMap((name) => byName.get(name) ?? []).filter(options.accept ?? (() => true));
    return [...new Set([...meant, ...ranked])].slice(0, options.limit);
  };

  function lookUp(name: string): ToolEntry | undefined {
    const [only, another] = byName.has(name) ? [byName.get(name)] : spelledLike(name);
    if (only && !another && !clashes.has(name)) return only;
    // If the tool's file is broken, report that. "Unknown tool" would send the model looking for a different tool.
    const inItsFile = (file: string) => normalizeName(file.replace(/^.*\/|\.\w+$/g, "")) === normalizeName(name);
    const problem =
      clashes.get(name) ??
      problems.find(
        ({ file, severity, tools: names }) => severity === "error" && (names?.includes(name) || inItsFile(file)),
      ) ??
      problems.find(({ tools: names }) => names?.includes(`${name.split(".")[0]}.*`));
    if (!problem) return undefined;
    throw new ToolError("CONFIG_ERROR", describeProblem(problem), { next: "Mend that, or tell the user." });
  }

  async function unknown(name: string): Promise<ToolError> {
    const bySpelling = (maxEdits?: number) =>
      nearest(name, byName.keys(), 3, maxEdits).flatMap((near) => byName.get(near) ?? []);
    // A name that is more than one slip away is more often a guess, as `task.status` is, than a typo for `task.start`.
    const byWords = await search(name.replace(/[._]/g, " "), { limit: 3 });
    const near = [...new Set([...bySpelling(1), ...byWords.slice(0, 1), ...bySpelling(), ...byWords])].slice(0, 4);
    const suggestion = near.length > 0 ? ` Nearest: ${near.map((tool) => tool.name).join(", ")}.` : "";
    const searching = 'find a tool with tools.search {"query": "what you want to do"}.';
    return new ToolError("UNKNOWN_TOOL", `There is no tool "${clip(name, 100)}".${suggestion}`, {
      next: near[0] ? `Call ${clip(signatureOf(near[0]), 400)}; or ${searching}` : `First ${searching}`,
    });
  }

  return {
    ...manifest,
    trusted,
    search,
    lookUp,
    find: async (name) => lookUp(name) ?? Promise.reject(await unknown(name)),
  };
}
