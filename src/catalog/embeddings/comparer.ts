import type { Encoder } from "./encoder.js";
import type { VectorCache } from "./vector-cache.js";
import { dot } from "./vectors.js";

/** If no more texts than this lack a vector, such as a note that was just saved, the search makes them itself. */
const MAX_MADE_AT_ONCE = 12;
/** While vectors are missing, look for them in the cache at most this often. */
const REFRESH_MS = 500;

export interface Comparison {
  /** Names a list of texts, such as "tools". */
  collection: string;
  /** Absent if they are the same as in the collection's last comparison. */
  texts?: string[] | undefined;
  query: string;
}

interface Collection {
  texts: string[];
  vectors: (Float32Array | undefined)[];
  refreshedAt: number | undefined;
}

export interface ComparerParts {
  encode: Encoder;
  cache: VectorCache;
  startIndexer(): Promise<void>;
}

/** Returns a function that gives the cosine between a query and each text, or NaN where a text has no vector yet. */
export function createComparer({ encode, cache, startIndexer }: ComparerParts) {
  const collections = new Map<string, Collection>();
  // One search compares its query with tools and then with skills.
  let last: { query: string; vector: Float32Array } | undefined;

  async function refresh(collection: Collection): Promise<void> {
    const { texts, refreshedAt } = collection;
    const readCache = () => {
      collection.vectors = texts.map((text, at) => collection.vectors[at] ?? cache.get(text));
    };
    readCache();
    const missing = [...new Set(texts.filter((_, at) => !collection.vectors[at]))];
    if (missing.length > MAX_MADE_AT_ONCE) {
      if (refreshedAt === undefined || cache.nextQueued() === undefined) cache.enqueue(missing);
      await startIndexer();
    } else {
      for (const text of missing) cache.put(text, await encode(text));
      readCache();
    }
    collection.refreshedAt = performance.now();
  }

  return async ({ collection: name, texts, query }: Comparison): Promise<Float32Array> => {
    if (texts) collections.set(name, { texts, vectors: texts.map(() => undefined), refreshedAt: undefined });
    const collection = collections.get(name);
    if (!collection) throw new Error(`The texts of ${name} were not sent.`);
    const isDue = performance.now() - (collection.refreshedAt ?? -Infinity) > REFRESH_MS;
    if (isDue && collection.vectors.includes(undefined)) await refresh(collection);

    const cosines = new Float32Array(collection.texts.length).fill(Number.NaN);
    if (!collection.vectors.some(Boolean)) return cosines;
    if (last?.query !== query) last = { query, vector: await encode(query) };
    for (const [at, vector] of collection.vectors.entries()) if (vector) cosines[at] = dot(last.vector, vector);
    return cosines;
  };
}
