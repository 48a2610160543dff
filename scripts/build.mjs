// Builds dist/: the library as ES modules, the command as CommonJS chunks (they start faster), types and manifest.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { asFunction } from "./as-function.mjs";
import { chunkFiles } from "./chunk-files.mjs";
import { writeCodeCache } from "./code-cache.mjs";
import { MERMAID, writeNotices } from "./notices.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const bundle = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minify: true,
  metafile: true,
  legalComments: "none",
  mainFields: ["module", "main"],
  external: ["@photostructure/sqlite", "@vscode/ripgrep", "jiti", "playwright-core", "pg-native"],
  alias: {
    "@modelcontextprotocol/server/_shims": "./scripts/sdk-shims.mjs",
    "@modelcontextprotocol/client/_shims": "./scripts/sdk-shims.mjs",
    // Use yaml's browser build. Its Node build is CommonJS, which cannot be tree-shaken, and reads `process.env` for
    // every token.
    yaml: "./node_modules/yaml/browser/index.js",
  },
};

const asModules = {
  ...bundle,
  // Bundled CommonJS packages still call `require` for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
};

const buildLibrary = () =>
  build({
    ...asModules,
    entryPoints: ["src/index.ts", "src/apps/workers/*.ts"],
    entryNames: "[name]",
    outdir: "dist/library",
  });

/** Builds the workers that start before each sandboxed command. Each is one small CommonJS file, which loads fastest. */
const buildSmallWorkers = () =>
  build({
    ...bundle,
    splitting: false,
    format: "cjs",
    entryPoints: ["src/apps/workers/small/*.ts"],
    outdir: "dist/workers",
    outExtension: { ".js": ".cjs" },
  });

/** Builds the CLI. esbuild can split only ES modules, so each chunk is then converted for the launcher. */
async function buildCommand() {
  const define = { "import.meta.filename": "__filename" };
  const result = await build({
    ...bundle,
    define,
    entryPoints: ["src/apps/cli/main.ts"],
    outdir: "dist/cli",
    write: false,
  });
  mkdirSync("dist/cli", { recursive: true });
  const functions = new Map();
  for (const { path, text } of result.outputFiles) functions.set(basename(path), await asFunction(text));
  for (const [name, text] of chunkFiles(functions, result.metafile.outputs)) writeFileSync(`dist/cli/${name}`, text);
  return result;
}

/** Builds the console's page. File names need no hash, because the server's ETags are based on the content. */
async function buildConsole() {
  const result = await build({
    entryPoints: { console: "console/main.tsx" },
    outdir: "dist/console",
    bundle: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    minify: true,
    metafile: true,
    legalComments: "none",
  });
  for (const name of ["index.html", "icon.svg"]) copyFileSync(`console/${name}`, `dist/console/${name}`);
  return result;
}

/** Writes the files that are generated from the source: the built-in tools' manifest and the config files' schemas. */
async function writeGenerated() {
  await build({
    ...asModules,
    entryPoints: ["src/sources/builtin-manifest.ts", "src/apps/setup/schemas.ts"],
    entryNames: "[name]",
    outdir: "dist/generate",
  });
  const load = (name) => import(pathToFileURL(resolve(`dist/generate/${name}.js`)));
  writeFileSync(
    "dist/builtin.manifest.json",
    `${JSON.stringify(await (await load("builtin-manifest")).builtinManifest())}\n`,
  );
  mkdirSync("dist/schemas");
  for (const [name, text] of Object.entries(await (await load("schemas")).configSchemas()))
    writeFileSync(`dist/schemas/${name}`, text);
  rmSync("dist/generate", { recursive: true });
}

function writeTypes() {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--emitDeclarationOnly", "--noCheck"], { stdio: ["ignore", 2, 2] });
}

/** toolcrib never runs Mermaid, but copies it into each page that has a diagram. So its licence is prepended. */
function writeMermaid() {
  const [licence, code] = ["LICENSE", "dist/mermaid.tiny.js"].map((name) => readFileSync(`${MERMAID}/${name}`, "utf8"));
  if (/<\/?script|\r/i.test(code)) throw new Error("This version of Mermaid cannot be put inside a <script> as it is.");
  writeFileSync("dist/library/mermaid.txt", `/*! Mermaid\n${licence.replaceAll("\r", "")}*/\n${code}`);
}

/** The runtime for the search model is 15 MB, and most people never load it, so it stays compressed on their disk. */
function writeOnnxRuntime() {
  const wasm = readFileSync(createRequire(import.meta.url).resolve("onnxruntime-web/ort-wasm-simd-threaded.wasm"));
  writeFileSync("dist/library/onnxruntime.wasm.gz", gzipSync(wasm));
}

rmSync("dist", { recursive: true, force: true });
const bundles = await Promise.all([buildLibrary(), buildSmallWorkers(), buildCommand(), buildConsole()]);
await writeGenerated();
copyFileSync(
  createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm"),
  "dist/library/quickjs.wasm",
);
writeOnnxRuntime();
writeMermaid();
writeTypes();
writeNotices(bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs)));

// Write the launcher after everything it needs, because scripts/ready.mjs takes it as the sign of a complete build.
writeFileSync("dist/toolcrib.cjs", readFileSync("scripts/launcher.cjs"));
chmodSync("dist/toolcrib.cjs", 0o755);
await writeCodeCache();
