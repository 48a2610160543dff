import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { buildClientSchema, buildSchema } from "graphql";
import { PROJECT } from "../command.js";

const FOLDERS = [
  resolve(PROJECT, process.env.SERVICE_SCHEMAS ?? "../shared/schemas"),
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolcrib-ci/schemas"),
  join(PROJECT, "node_modules/@octokit/graphql-schema"),
];

const introspected = (text) => buildClientSchema(JSON.parse(text).data ?? JSON.parse(text), { assumeValid: true });
const READERS = {
  "api.github.com.json": JSON.parse,
  "schema.json": introspected,
  "linear.graphql": (text) => buildSchema(text, { assumeValid: true }),
  "railway.introspection.json": introspected,
  "sentry.openapi.json": JSON.parse,
};
const loaded = new Map();

/** The path of a service's published schema. If this machine lacks it, this says so and returns undefined. */
export function publishedSchemaFile(name) {
  const file = FOLDERS.map((folder) => join(folder, name)).find(existsSync);
  if (!file) console.warn(`Skipped: the checks that need ${name}, which is not in $SERVICE_SCHEMAS.`);
  return file;
}

/**
 * Loads a service's published schema, or returns undefined if it is missing. The schemas belong to others, so most are
 * not in this repository.
 */
export function publishedSchema(name) {
  if (!loaded.has(name)) {
    const file = publishedSchemaFile(name);
    loaded.set(name, file && READERS[name](readFileSync(file, "utf8")));
  }
  return loaded.get(name);
}
