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

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (!loaded.has(name)) {
    const filename = `${__dirname}/cli/${name.slice(2)}`;
    const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: cacheOf(filename) });
    const chunk = { exports: {}, filename, script };
    loaded.set(name, chunk);
    script.runInThisContext()((exports) => (chunk.exports = exports), load, loadLater, filename);
  }
  return loaded.get(name).exports;
}

const loadLater = async (name) => load(name);

module.exports = { load, loaded };
load("./main.js");
