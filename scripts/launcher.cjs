#!/usr/bin/env node
// Loads the command's chunks with the V8 code cache that the build left beside each.
const { readFileSync, statSync } = require("node:fs");
const { Script } = require("node:vm");

const loaded = new Map();

// V8 checks only its own version, which many builds of Node share, and runs another build's cache as wrong code.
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
    // A chunk is named by its content, so another build has other names.
    throw Object.assign(new Error("toolcrib was updated or removed while this process ran."), { code: "REPLACED" });
  }
}

// A server keeps little, so its heap is told to grow slowly. Loading code would also make V8 enlarge the young
// generation for good, which only a rush of calls needs. V8 refuses every code cache while a flag is changed, Node's own
// too, so the flags are put back for each load.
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

function load(name) {
  if (!name.startsWith("./")) return withDefaultFlags(() => require(name));
  if (!loaded.has(name)) {
    // Not before the first call: the handshake does not wait for this module.
    if (growsSlowly && name.startsWith("./portal-")) setFlags = require("node:v8").setFlagsFromString;
    const filename = `${__dirname}/cli/${name.slice(2)}`;
    const source = sourceOf(filename);
    const cachedData = cacheOf(filename);
    // A cache keeps the name that stack traces show, so that is no path of the machine that built it.
    const script = withDefaultFlags(
      () => new Script(source, { filename: `toolcrib/cli/${name.slice(2)}`, cachedData }),
    );
    const chunk = { exports: {}, filename, script };
    loaded.set(name, chunk);
    try {
      script.runInThisContext()((exports) => (chunk.exports = exports), load, loadLater, filename);
    } catch (error) {
      loaded.delete(name);
      throw error;
    }
  }
  return loaded.get(name).exports;
}

const loadLater = async (name) => load(name);

module.exports = { loaded, cacheFileOf, withDefaultFlags };
load("./main.js");
