// Measures search with the model: its speed in a portal, and its quality on the labelled query sets.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { memoryOf, startPortal } from "./client.mjs";
import { BIN, CI_TOOLS, CLEAN_ENV, makeFolder, makeRepository, median, report, timed } from "./measure.mjs";
import { NOUNS, pick, toolFiles, VERBS } from "./samples.mjs";
import { bundleSources, hitRates, printRow, readSets, reportRates } from "./search-sets.mjs";

const MODEL = join(CI_TOOLS, "search-model");
const DIMENSIONS = 384;

/** hit@1 and hit@5, in per cent. Each floor is above what search reaches without the model. */
const TARGETS = {
  "azure-mcp": { floor: [84, 98], aim: [86, 99] },
  metatool: { floor: [58, 80], aim: [60, 82] },
  cli: { floor: [47, 72], aim: [50, 75] },
};

const load = bundleSources(
  "catalog/tool-search.ts",
  ...["indexer", "installed", "search-model", "vector-cache", "vectors"].map((name) => `catalog/embeddings/${name}.ts`),
);

/** Installs the model in the state folder `state`, which this process then uses too. */
function installIn(state) {
  process.env.XDG_STATE_HOME = state;
  const env = { ...CLEAN_ENV, XDG_STATE_HOME: state };
  execFileSync(process.execPath, [BIN, "model", "install", MODEL], { cwd: makeRepository(), env, stdio: "pipe" });
}

function workerMemory(portal) {
  if (process.platform !== "linux") return Number.NaN;
  const children = readFileSync(`/proc/${portal.pid}/task/${portal.pid}/children`, "utf8").trim().split(" ");
  return Math.max(...children.map((pid) => memoryOf({ pid })));
}

/** The tools' vectors are random, since making them would take minutes and change no timing. Queries use the model. */
async function reportSpeed({ installedModel, normalize, passagesOf, withVectorCache }, size) {
  const root = makeRepository(toolFiles(size));
  const env = { TOOLCRIB_TRUST: "1", XDG_STATE_HOME: process.env.XDG_STATE_HOME };
  execFileSync(process.execPath, [BIN, "manifest"], { cwd: root, env: { ...CLEAN_ENV, TOOLCRIB_TRUST: "1" } });
  const { tools } = JSON.parse(readFileSync(join(root, ".toolcrib/manifests/tool.manifest.json"), "utf8"));
  withVectorCache(installedModel(), (cache) => {
    for (const text of passagesOf(tools.filter(({ name }) => name.startsWith("service"))))
      cache.put(text, normalize(new Float32Array(DIMENSIONS).map(() => Math.random() - 0.5)));
  });

  const portal = await startPortal(root, env);
  await portal.steering();
  const search = (query, expected) => timed(() => portal.call("tools.search", { query }), expected)();
  // By its words alone, this finds nothing.
  const firstMs = await search("firefox safari", '"name":"browser.');
  const times = [];
  for (let round = 0; round < 300; round++) {
    const query = `${pick(VERBS, round + 5)} the ${pick(NOUNS, round)} for this ${pick(NOUNS, round * 13)}`;
    times.push(await search(query, '"tools":[{'));
  }
  const warm = times.slice(20).sort((a, b) => a - b);
  const detail = `p95 ${warm[Math.floor(warm.length * 0.95)].toFixed(0)} ms; the first takes ${firstMs.toFixed(0)} ms`;
  report(`${size} tools: tools.search p50 with the model, over MCP`, median(warm), "ms", { atMost: 50, detail });
  const atMost = size === 1000 ? 300 : undefined;
  report(`${size} tools: memory of the model's worker`, workerMemory(portal), "MB", { atMost });
  await portal.stop();
}

async function reportQuality(
  { createToolSearch, indexInBackground, installedModel, passagesOf, SearchModel, withVectorCache },
  sets,
) {
  const model = new SearchModel();
  printRow(["hit@1 / hit@5", "with model", "tuning half", "held-out half", "floor", "aim"]);
  for (const { name, tools, queries } of sets) {
    await indexInBackground(installedModel(), passagesOf(tools));
    while (withVectorCache(installedModel(), (cache) => cache.countQueued()) > 0) await sleep(1000);
    const search = createToolSearch(tools);
    const withModel = (query, options) =>
      search(query, { ...options, compare: (passages) => model.compare("tools", passages, query) });
    const figures = await hitRates(withModel, queries);
    reportRates(name, figures, figures[0], TARGETS[name]);
  }
  await model.close();
}

export default async function benchSearchModel() {
  if (!existsSync(join(MODEL, "installed"))) return console.log("Skipped: run .ci/search-model to download the model.");
  const sources = load();
  installIn(makeFolder());
  for (const size of [1000, 10_000]) await reportSpeed(sources, size);
  const sets = readSets();
  if (sets.length === 0) return;
  // The sets' vectors take many minutes to make, so they are kept for the next run.
  installIn(join(CI_TOOLS, "search-bench"));
  await reportQuality(sources, sets);
}
