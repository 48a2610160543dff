import { isObject } from "../base/formats/json.js";
import { normalizeName } from "../base/nearest.js";
import { availableFirst } from "./available-first.js";
import type { ToolEntry } from "./entry.js";
import { flatten, propertiesOf } from "./schema/json-schema.js";
import type { SearchDocument } from "./search/fields.js";
import { passagesOfDocument } from "./search/passages.js";
import { createRanker } from "./search/ranker.js";
import { fitTo } from "./tool-fit.js";

type Searchable = Pick<ToolEntry, "name" | "description" | "inputSchema" | "keywords">;

export interface SearchOptions<Tool> {
  limit: number;
  accept?: ((tool: Tool) => boolean) | undefined;
  /** Gives a model's cosine between the query and each passage, or undefined if there is no model. */
  compare?(passages: () => string[]): Promise<Float32Array | undefined>;
  isAvailable?(tool: Tool): Promise<boolean>;
}

export type ToolSearch<Tool> = (query: string, options: SearchOptions<Tool>) => Promise<Tool[]>;

const descriptionOf = (schema: unknown): string =>
  isObject(schema) && typeof schema.description === "string" ? schema.description : "";

function documentOf({ name, description, keywords, inputSchema }: Searchable): SearchDocument {
  const parameters = propertiesOf(flatten(inputSchema, inputSchema));
  return {
    title: name,
    text: description,
    keywords,
    labels: Object.keys(parameters).join(" "),
    smallPrint: Object.values(parameters).map(descriptionOf).join(" "),
  };
}

/** The texts whose vectors a search of these tools needs. */
export const passagesOf = (tools: Searchable[]): string[] => tools.map(documentOf).flatMap(passagesOfDocument);

/** How far down the ranking an available tool may be, and still take the place of an unavailable one. */
const CANDIDATE_COUNT = 100;

/** Queries are clipped because an unknown tool's name, which may be of any length, is used as a query too. */
const MAX_QUERY_LENGTH = 2000;

/** A name without case and separators. A name that is all punctuation, such as `[`, is kept as it is. */
const spellingOf = (name: string): string => normalizeName(name) || name;

function lookUpBy<Tool extends Searchable>(tools: Tool[], keyOf: (name: string) => string): (key: string) => Tool[] {
  const groups = new Map<string, Tool[]>();
  for (const tool of tools) {
    const key = keyOf(tool.name);
    const group = groups.get(key);
    if (group) group.push(tool);
    else groups.set(key, [tool]);
  }
  return (key) => groups.get(key) ?? [];
}

/** The ranking behind `tools.search`. */
export function createToolSearch<Tool extends Searchable>(tools: Tool[]): ToolSearch<Tool> {
  const ranker = createRanker(tools.map(documentOf));
  const spelled = lookUpBy(tools, spellingOf);
  let endingIn: ((key: string) => Tool[]) | undefined;

  return async (query, { limit, accept = () => true, compare, isAvailable = async () => true }) => {
    const asked = query.slice(0, MAX_QUERY_LENGTH).trim();
    const accepts = (index: number) => tools[index] !== undefined && accept(tools[index]);
    const cosines = await compare?.(ranker.passages);
    const hits = ranker.rank(asked, { limit: Math.max(limit, CANDIDATE_COUNT), accept: accepts, cosines });
    const scored = hits.flatMap(({ document, score }) => (tools[document] ? { tool: tools[document], score } : []));
    let ranked = await availableFirst<Tool>(scored, limit, { isAvailable, ...fitTo(asked) });
    if (ranked.length === 0) {
      // Fall back to the last part of tool names: the ranker drops "which" as a stop word, but it should find
      // `cli.which`.
      endingIn ??= lookUpBy(tools, (name) => name.slice(name.lastIndexOf(".") + 1));
      ranked = endingIn(asked).filter((tool) => accept(tool));
    }
    const named = spelled(spellingOf(asked)).filter((tool) => accept(tool));
    return [...new Set([...named.filter(({ name }) => name === asked), ...named, ...ranked])].slice(0, limit);
  };
}
