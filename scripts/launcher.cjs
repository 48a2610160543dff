#!/usr/bin/env node
// Loads the command's chunks with the V8 code cache that the build left beside each. V8 ignores a cache from
// another version of itself, and the chunk is then compiled as usual.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const loaded = new Map();

function cacheOf(file) {
  try {
    return readFileSync(`${file}.cache`);
  } catch {
    return undefined;
  }
}

// A server lives long and keeps little, so a heap that grows slowly saves it a third of its memory. V8 refuses every
// code cache while a flag is changed, Node's own too, so the flags are put back for each load.
const SLOW_GROWTH = "--semi-space-growth-factor=1 --heap-growing-percent=50";
const USUAL_GROWTH = "--semi-space-growth-factor=2 --heap-growing-percent=0";
const growsSlowly = process.argv[2] === "serve" && Number.parseInt(process.versions.node, 10) <= 24;
let setFlags;

function withUsualFlags(action) {
  setFlags?.(USUAL_GROWTH);
  try {
    return action();
  } finally {
    setFlags?.(SLOW_GROWTH);
  }
}

function load(name) {
  if (!name.startsWith("./")) return withUsualFlags(() => require(name));
  if (!loaded.has(name)) {
    // Not before the first call: the handshake does not wait for this module.
    if (growsSlowly && name.startsWith("./portal-")) setFlags = require("node:v8").setFlagsFromString;
    const filename = `${__dirname}/cli/${name.slice(2)}`;
    const [source, cachedData] = [readFileSync(filename, "utf8"), cacheOf(filename)];
    const script = withUsualFlags(() => new Script(source, { filename, cachedData }));
    const chunk = { exports: {}, filename, script };
    loaded.set(name, chunk);
    script.runInThisContext()((exports) => (chunk.exports = exports), load, loadLater, filename);
  }
  return loaded.get(name).exports;
}

const loadLater = async (name) => load(name);

module.exports = { loaded, withUsualFlags };
load("./main.js");
