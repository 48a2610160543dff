// Measures search quality on labelled query sets against plain BM25, and then speed and memory. The exit code is 1 if
// quality is below a set's floor.
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { median, report } from "./measure.mjs";
import { bundleSources, hitRates, printRow, readSets, reportRates } from "./search-sets.mjs";

/** hit@1 and hit@5, in per cent. A set that is not listed is measured without a target. */
const TARGETS = {
  "azure-mcp": { floor: [79, 95], aim: [85, 98] },
  metatool: { floor: [42, 64], aim: [50, 74] },
  cli: { floor: [41, 61], aim: [46, 68] },
};
const CATALOG_SIZES = [1000, 10_000];

/** The baseline ranker: BM25 over name and description, with k1 = 1.2, b = 0.75, no stemming and no stop words. */
function createPlainBm25(tools) {
  const wordsOf = (text) =>
    text
      .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
      .replace(/([A-Z])([A-Z][a-z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const documents = tools.map(({ name, description }) => wordsOf(`${name} ${description}`));
  const average = documents.reduce((sum, words) => sum + words.length, 0) / documents.length;
  const postings = new Map();
  for (const [index, words] of documents.entries()) {
    for (const word of words) {
      const counts = postings.get(word) ?? new Map();
      postings.set(word, counts.set(index, (counts.get(index) ?? 0) + 1));
    }
  }
  return (query, { limit }) => {
    const scores = new Map();
    for (const word of new Set(wordsOf(query))) {
      const counts = postings.get(word) ?? new Map();
      const idf = Math.log(1 + (tools.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [index, count] of counts) {
        const damping = 1.2 * (0.25 + (0.75 * documents[index].length) / average);
        scores.set(index, (scores.get(index) ?? 0) + (idf * count * 2.2) / (count + damping));
      }
    }
    const ranked = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
    return ranked.slice(0, limit).map(([index]) => tools[index]);
  };
}

async function reportQuality(sets, createToolSearch) {
  printRow(["hit@1 / hit@5", "plain BM25", "tools.search", "tuning half", "held-out half", "floor", "aim"]);
  for (const { name, tools, queries } of sets) {
    const [plain] = await hitRates(createPlainBm25(tools), queries);
    const figures = await hitRates(createToolSearch(tools), queries);
    reportRates(name, [plain, ...figures], figures[0], TARGETS[name]);
  }
}

async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { result, ms: performance.now() - started };
}

function retainedMegabytes() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  // The first collection only queues dead buffers for release.
  collect();
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 1e6;
}

/**
 * Measures a catalog of `size` tools, sampled evenly from all sets. If there are too few, tools repeat under new names.
 */
async function reportSpeed(sets, createToolSearch, size) {
  const pool = sets.flatMap(({ tools }) => tools);
  const tools = Array.from({ length: size }, (_, at) => {
    const tool = pool[Math.floor((at * pool.length) / size)];
    return size > pool.length ? { ...tool, name: `${tool.name}.${at % 10}` } : tool;
  });
  const queries = sets.flatMap((set) => set.queries);
  const before = retainedMegabytes();
  const { result: search, ms } = await timed(() => createToolSearch(tools));
  const times = [];
  for (const { query } of queries) times.push((await timed(() => search(query, { limit: 5 }))).ms);
  const label = `${size.toLocaleString("en")} tools`;
  report(`${label}: building the index`, ms, "ms");
  report(`${label}: memory, after all queries`, retainedMegabytes() - before, "MB");
  report(`${label}: search p50, the first 20 queries`, median(times.slice(0, 20)), "ms");
  report(`${label}: search p50`, median(times), "ms", { atMost: 2 });
  // Returning the index keeps it from being garbage-collected before its memory is measured.
  return search;
}

export default async function benchSearch() {
  const sets = readSets();
  if (sets.length === 0) return;
  const load = bundleSources("catalog/tool-search.ts");
  const before = retainedMegabytes();
  const { result: createToolSearch, ms } = await timed(() => {
    const create = load().createToolSearch;
    create([]);
    return create;
  });
  report("loading the ranker and its word vectors", ms, "ms");
  report("their memory", retainedMegabytes() - before, "MB");
  for (const size of CATALOG_SIZES) await reportSpeed(sets, createToolSearch, size);
  console.log();
  await reportQuality(sets, createToolSearch);
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) await benchSearch();
