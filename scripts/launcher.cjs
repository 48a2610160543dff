#!/usr/bin/env node
// The `toolcrib` executable. Loads the CLI's chunks, each with the V8 code cache that the build saved beside it.
const { readFileSync, statSync } = require("node:fs");
const { Script } = require("node:vm");

/** The files that have been read, the chunks that they hold, and the exports of the chunks that have been run. */
const files = [];
const chunks = {};
const loaded = new Map();

// A cache's name identifies the exact Node binary. V8 checks only its own version, which many Node builds share, and it
// would run wrong code from another build's cache.
let node;
function cacheFileOf(file) {
  node ??= `${process.version}-${process.arch}-${statSync(process.execPath).size}`;
  return `${file}.${node}.cache`;
}

function cacheOf(file) {
  try {
    return readFileSync(cacheFileOf(file));
  } catch {
    return undefined;
  }
}

function sourceOf(file) {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    // Chunk names contain a content hash, so a missing chunk means that another build has replaced this one.
    throw Object.assign(new Error("toolcrib was updated or removed while this process ran."), { code: "REPLACED" });
  }
}

// V8 flags that keep `toolcrib serve` small. The server retains little, so its heap is set to grow slowly. While code
// loads, the young generation may not grow: it would stay large, and only a burst of calls needs that. V8 rejects all
// code caches, even Node's own, while a flag is changed, so the defaults are restored during each load.
const DEFAULT_FLAGS = "--semi-space-growth-factor=2 --heap-growing-percent=0";
const LOADING_FLAGS = "--semi-space-growth-factor=1 --heap-growing-percent=50";
const LOADED_FLAGS = "--semi-space-growth-factor=2";
const LOADED_AFTER_MS = 1000;
const growsSlowly = process.argv[2] === "serve" && Number.parseInt(process.versions.node, 10) <= 24;
let setFlags;
let loadedTimer;

function withDefaultFlags(action) {
  if (!setFlags) return action();
  setFlags(DEFAULT_FLAGS);
  try {
    return action();
  } finally {
    setFlags(LOADING_FLAGS);
    clearTimeout(loadedTimer);
    loadedTimer = setTimeout(setFlags, LOADED_AFTER_MS, LOADED_FLAGS).unref();
  }
}

function readChunks(name) {
  const filename = `${__dirname}/cli/${name.slice(2)}`;
  const source = sourceOf(filename);
  const cachedData = cacheOf(filename);
  // The cache stores this file name for stack traces, so the name must not be a path on the build machine.
  const script = withDefaultFlags(() => new Script(source, { filename: `toolcrib/cli/${name.slice(2)}`, cachedData }));
  files.push({ filename, script });
  Object.assign(chunks, script.runInThisContext());
}

function load(name) {
  if (!name.startsWith("./")) return withDefaultFlags(() => require(name));
  if (!loaded.has(name)) {
    // Load node:v8 only with the portal's chunk, at the first call, so that the MCP handshake does not wait for it.
    if (growsSlowly && name.startsWith("./portal-")) setFlags = require("node:v8").setFlagsFromString;
    if (!chunks[name]) readChunks(name);
    const start = chunks[name];
    loaded.set(name, {});
    try {
      start((exports) => loaded.set(name, exports), load, loadLater, `${__dirname}/cli/${name.slice(2)}`);
    } catch (error) {
      loaded.delete(name);
      throw error;
    }
  }
  return loaded.get(name);
}

const loadLater = async (name) => load(name);

module.exports = { files, cacheFileOf, withDefaultFlags };
load("./main.js");
