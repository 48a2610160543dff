import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type JsonObject, textOfValue } from "../../base/formats/json.js";
import { splitWords } from "../../base/formats/shell-words.js";
import { nearest, normalizeName } from "../../base/nearest.js";
import { flag } from "../../base/settings/setting.js";
import { BadDeclaration } from "../../catalog/bad-declaration.js";
import { badValue, listOfTexts, mapOf, secondsOf, sourceName, textOf } from "../config-values.js";

/** The keys of an `mcp` source, with descriptions. Both the parser and the published JSON Schema use this. */
export const SERVER_KEYS = {
  name: "Its tools are NAME.TOOL.",
  command: "The program of a server on stdio.",
  args: "Its arguments.",
  env: "Its variables, beyond a minimal few.",
  envFile: "A file of more variables.",
  cwd: "Its working folder, from the checkout's root.",
  url: "The address of a remote server.",
  headers: "Sent with each request to it.",
  transport: '"http" or "sse". By default, whichever it speaks.',
  oauth: "For toolcrib login, where the server needs them: clientId, clientSecret, scope, port.",
  scope: '"task" for one for each worktree, or "shared". By default, task on stdio and shared for an address.',
  roots: "false offers it no MCP roots.",
  enabled: "false turns it off.",
  startupTimeout: "In seconds. By default, 30.",
  timeout: "For a call, in seconds. By default, 120.",
  idle: "The seconds without a call after which it is stopped; 0 for never. By default, 600.",
  includeTools: "Only these tools.",
  excludeTools: "Never these tools.",
  from: "The file that toolcrib import took it from.",
};

/** An MCP server's config. Placeholders such as `${TOKEN}` in its strings are not filled in yet. */
export interface ServerConfig {
  name: string;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  envFile?: string;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  transport?: "http" | "sse";
  oauth?: Record<string, string>;
  scope?: "task" | "shared";
  roots?: boolean;
  enabled?: boolean;
  startupTimeout?: number;
  timeout?: number;
  idle?: number;
  includeTools?: string[];
  excludeTools?: string[];
  from?: string;
  /** Set if the server is in `manifest.config.local.json`. It is not a key of the entry. */
  local?: true;
}

/** The names that hosts use for the same keys, so that a server's entry can be pasted from a host's config. */
const KEY_ALIASES: Record<string, string> = {
  environment: "env",
  httpurl: "url",
  serverurl: "url",
  httpheaders: "headers",
  type: "transport",
  enabledtools: "includeTools",
  disabledtools: "excludeTools",
  startuptimeoutsec: "startupTimeout",
  tooltimeoutsec: "timeout",
};

export const serverKeyFor = (written: string): string | undefined =>
  Object.keys(SERVER_KEYS).find((key) => normalizeName(key) === normalizeName(written)) ??
  (Object.hasOwn(KEY_ALIASES, normalizeName(written)) ? KEY_ALIASES[normalizeName(written)] : undefined);

export const isPerTask = ({ scope, url }: ServerConfig): boolean => (scope ?? (url ? "shared" : "task")) === "task";

export const allowsTool = ({ includeTools, excludeTools }: ServerConfig, tool: string | undefined): boolean =>
  tool === undefined || (!excludeTools?.includes(tool) && (includeTools?.includes(tool) ?? true));

/** Whether a config runs `toolcrib serve`. A portal that mounted itself would start portals without end. */
export const isToolcrib = ({ command = "", args = [] }: ServerConfig): boolean =>
  /(^|[\s/\\])toolcrib(@\S+|\.\w+)?\s(.*\s)?serve(\s|$)/.test([command, ...args].join(" "));

function flagOf(key: string, value: unknown): boolean {
  const meant = flag(true, "").read(value);
  if (meant === undefined) throw badValue(key, "true or false", "Write one of those.");
  return meant;
}

function scopeOf(key: string, value: unknown): string {
  const word = normalizeName(textOfValue(value));
  if (word === "task" || word === "shared") return word;
  throw badValue(key, '"task" or "shared"', "Write one of those, or leave it out.");
}

/** Hosts also write `stdio`, `local` and `remote` here. Those are ignored, since `command` or `url` implies them. */
function transportOf(key: string, value: unknown): string | undefined {
  const word = normalizeName(textOfValue(value));
  if (/^(stdio|local|remote)$/.test(word)) return undefined;
  if (/^(sse|(streamable)?http)$/.test(word)) return word.replace("streamable", "");
  throw badValue(key, '"http" or "sse"', "toolcrib speaks stdio, Streamable HTTP and SSE.");
}

const READERS: Record<string, (key: string, value: unknown) => unknown> = {
  command: listOfTexts,
  args: (key, value) => (typeof value === "string" ? splitWords(value) : listOfTexts(key, value)),
  env: mapOf,
  headers: mapOf,
  oauth: (key, value) => (typeof value === "boolean" ? undefined : mapOf(key, value)),
  transport: transportOf,
  scope: scopeOf,
  roots: flagOf,
  enabled: flagOf,
  startupTimeout: secondsOf,
  timeout: secondsOf,
  idle: secondsOf,
  includeTools: listOfTexts,
  excludeTools: listOfTexts,
};

/**
 * Parses one server's entry, ignoring unknown keys. `root` is used to tell whether `command` is the path of a file
 * (which may contain spaces) or a whole command line.
 */
export function readServer(entry: JsonObject, root: string): ServerConfig {
  const fields: JsonObject = {};
  for (const [written, value] of Object.entries(entry)) {
    const key = serverKeyFor(written);
    if (value === null || value === undefined || (value === "" && key !== "name")) continue;
    if (key) fields[key] = READERS[key] ? READERS[key](key, value) : textOf(key, value).trim();
    if (normalizeName(written) === "disabled" && flagOf(written, value)) fields.enabled = false;
  }
  const [line = "", ...more] = [fields.command ?? []].flat().map(String);
  const given = [...more, ...[fields.args ?? []].flat().map(String)];
  const [command, ...args] =
    given.length > 0 || existsSync(resolve(root, line)) ? [line.trim(), ...given] : splitWords(line);
  const name = sourceName(String(fields.name ?? ""));
  if (!name)
    throw new BadDeclaration(
      ["name"],
      "An MCP server has no name with Latin letters or digits in it.",
      'Add one, such as "name": "docs".',
    );
  if (!command === !fields.url)
    throw new BadDeclaration([], `The MCP server ${name} must have either a command or a url.`, "Give it one of them.");
  const whole = { ...fields, name, command: command || undefined, args: args.length > 0 ? args : undefined };
  // The cast is safe because each value has been checked by the reader for its key.
  return Object.fromEntries(
    Object.entries(whole).filter(([, value]) => value !== undefined),
  ) as unknown as ServerConfig;
}

/** Parses an `mcp` item of `manifest.config.json`. `earlier` has the servers listed before it. */
export function readServerItem(item: JsonObject, earlier: ServerConfig[], root: string): ServerConfig {
  const server = readServer(item, root);
  // Hosts have many keys of their own, so an unknown key is a fault only if it looks like one of ours, misspelt.
  for (const key of Object.keys(item)) {
    if (serverKeyFor(key) || /^(kind|disabled|tools)$/i.test(key)) continue;
    const [meant] = nearest(key, Object.keys(SERVER_KEYS), 1);
    if (meant && Math.abs(meant.length - key.length) <= 2)
      throw new BadDeclaration([key], `"${key}" is not a known key.`, `Did you mean "${meant}"?`);
  }
  if (isToolcrib(server)) throw new BadDeclaration([], `${server.name} is toolcrib itself.`, "Take it out.");
  if (earlier.some(({ name }) => name === server.name))
    throw new BadDeclaration(["name"], `Two MCP servers are named ${server.name}.`, "Rename one.");
  return server;
}
