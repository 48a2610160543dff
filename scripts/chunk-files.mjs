// Decides what each file of dist/cli holds. A file is an object that maps the names of chunks to their functions.
import { basename } from "node:path";

/**
 * A hook runs on every step of an agent, and would spend much of its time opening dozens of small files. So the file of the
 * first module in each of these groups also holds the others, and all that they import. It leaves out what an `after` has loaded.
 */
const GROUPS = [
  { modules: ["apps/hook/tool-hook"] },
  { modules: ["apps/hook/before"], after: ["apps/hook/tool-hook"] },
  {
    modules: [
      "policy/commands/analyse",
      "policy/commands/changed-places",
      "policy/command-files",
      "policy/assess-command",
      "policy/secrets/read-secret-files",
    ],
    after: ["apps/hook/before"],
  },
  { modules: ["apps/hook/checkpoint"], after: ["apps/hook/before"] },
];

/** The chunks of `modules`, followed by all that those import at once. `outputs` is from esbuild's metafile. */
function chunksOf(modules, outputs) {
  const chunks = new Set(
    modules.map((module) => {
      const chunk = Object.keys(outputs).find((path) => outputs[path].entryPoint === `src/${module}.ts`);
      if (!chunk) throw new Error(`src/${module}.ts has no chunk of its own. Update scripts/chunk-files.mjs.`);
      return chunk;
    }),
  );
  for (const chunk of chunks)
    for (const { path, kind, external } of outputs[chunk].imports)
      if (kind === "import-statement" && !external) chunks.add(path);
  return [...chunks].map((path) => basename(path));
}

/** Takes each chunk's function by its name, and returns each file's text by the same name. */
export function chunkFiles(functions, outputs) {
  const held = new Map([...functions.keys()].map((name) => [name, [name]]));
  for (const { modules, after = [] } of GROUPS) {
    const loaded = chunksOf(after, outputs);
    const chunks = chunksOf(modules, outputs).filter((name) => !loaded.includes(name));
    held.set(chunks[0], chunks);
  }
  const textOf = (chunks) => `({${chunks.map((name) => `"./${name}":${functions.get(name)}`)}})`;
  return new Map([...held].map(([name, chunks]) => [name, textOf(chunks)]));
}
