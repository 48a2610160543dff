// The labelled query sets that the search benchmarks share.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const CUTOFFS = [1, 5];

/** Bundles files of src/. Returns a function that loads a fresh copy of their exports, with nothing compiled yet. */
export function bundleSources(...files) {
  const { outputFiles } = buildSync({
    stdin: { contents: files.map((file) => `export * from "./src/${file}";`).join("\n"), resolveDir: ROOT },
    define: { "import.meta.filename": JSON.stringify(join(ROOT, "src/base/package.ts")) },
    bundle: true,
    format: "cjs",
    platform: "node",
    write: false,
  });
  return () => {
    const module = {};
    compileFunction(outputFiles[0].text, ["module", "require"])(module, createRequire(import.meta.url));
    return module.exports;
  };
}

/** Reads the sets. If there are none, says so. */
export function readSets() {
  const folder = resolve(ROOT, process.env.SEARCH_SETS ?? "../shared/search");
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  const sets = names
    .filter((name) => existsSync(join(folder, name, "queries.jsonl")))
    .map((name) => {
      const read = (file) => readFileSync(join(folder, name, file), "utf8");
      const lines = read("queries.jsonl").trim().split("\n");
      return { name, tools: JSON.parse(read("tools.json")), queries: lines.map((line) => JSON.parse(line)) };
    });
  if (sets.length === 0)
    console.log(`Skipped: there are no search sets in ${folder}. Set SEARCH_SETS to the folder that holds them.`);
  return sets;
}

/** Asks each query. Returns hit@1 and hit@5 in per cent: of all, of the tuning half and of the held-out half. */
export async function hitRates(search, queries) {
  const places = [];
  for (const { query, relevant } of queries) {
    const found = await search(query, { limit: Math.max(...CUTOFFS) });
    places.push(found.findIndex(({ name }) => relevant.includes(name)));
  }
  const halves = [0, 1].map((half) => places.filter((_, line) => line % 2 === half));
  return [places, ...halves].map((some) =>
    CUTOFFS.map((cutoff) => (100 * some.filter((place) => place >= 0 && place < cutoff).length) / some.length),
  );
}

export function printRow(cells) {
  const line = cells.map((cell) => cell.padEnd(14)).join("");
  console.log(line.trimEnd());
}

/** Prints a set's `figures`, and how `rates` compare with its target, if it has one. Under the floor, the exit code is 1. */
export function reportRates(name, figures, rates, target) {
  const cells = [name, ...figures.map((pair) => pair.map((rate) => rate.toFixed(1)).join(" / "))];
  if (target) {
    const { floor, aim } = target;
    const meets = (wanted) => rates.every((rate, at) => rate >= wanted[at]);
    if (!meets(floor)) process.exitCode = 1;
    const outcome = meets(aim) ? "meets the aim" : meets(floor) ? "meets the floor" : "UNDER THE FLOOR";
    cells.push(floor.join(" / "), aim.join(" / "), outcome);
  }
  printRow(cells);
}
