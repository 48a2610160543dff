import { isObject, type JsonObject, mapStrings } from "../../../base/formats/json.js";
import { readJsonc } from "../../../base/formats/jsonc.js";
import { type Problem, readSmallText } from "../../../base/formats/small-text.js";
import { parseToml } from "../../../base/formats/toml.js";
import { BadDeclaration } from "../../../catalog/bad-declaration.js";
import { listOf } from "../../../catalog/schema/json-schema.js";
import { HOSTS } from "../../../hosts/hosts.js";
import { isToolcrib, readServer, type ServerConfig, serverKeyFor } from "../../../sources/mcp/server-config.js";
import { valueAt } from "../editors/jsonc-edit.js";

const HOST_FILES = [...new Set(HOSTS.flatMap(({ serverFiles }) => serverFiles))];
/** The key paths under which the various hosts list their MCP servers. */
const TOP_KEYS = [["mcpServers"], ["servers"], ["mcp_servers"], ["mcp", "servers"], ["mcp.servers"], ["mcp"]];
/** Keys that are not copied as they are: they mean something else to a host, or `translated` converts them. */
const SKIPPED_KEYS = /^(name|from|scope|roots|idle|timeout|oauth)$/;
/** Host keys that are converted or safe to ignore, and so are not reported as dropped. */
const KNOWN_KEYS =
  /^(disabled|timeout|oauth|env_vars|bearer_token(_env_var)?|env_http_headers|startup_timeout_ms|name|description)$/;

export interface HostServer {
  file: string;
  /** The key path of the server's entry in `file`. */
  path: string[];
  config: ServerConfig;
  /** The entry's keys that toolcrib has no equivalent for. */
  dropped: string[];
}

const objectAt = (value: unknown): JsonObject => (isObject(value) ? value : {});
const variable = (name: unknown) => `\${${name}}`;
const optional = (name: unknown) => variable(`${name}:-`);
const looksLikeServer = (entry: unknown) =>
  Object.keys(objectAt(entry)).some((key) => /^(command|url)$/.test(serverKeyFor(key) ?? ""));

function seconds(milliseconds: unknown): number | undefined {
  return Number(milliseconds) > 0 ? Math.min(Number(milliseconds) / 1000, 3600) : undefined;
}

/** Converts a host's server entry to the format of manifest.config.json. */
function translated(entry: JsonObject, file: string, root: string): JsonObject {
  const { bearer_token_env_var: tokenName, bearer_token: token, env_http_headers: named, httpUrl } = entry;
  const pick = (key: string) => Object.entries(entry).find(([written]) => serverKeyFor(written) === key)?.[1];
  const names = listOf(entry.env_vars).map((item) => (isObject(item) ? item.name : item));
  const env = { ...Object.fromEntries(names.map((name) => [name, optional(name)])), ...objectAt(pick("env")) };
  const headers = {
    ...objectAt(pick("headers")),
    ...Object.fromEntries(Object.entries(objectAt(named)).map(([header, name]) => [header, optional(name)])),
    ...((tokenName ?? token) ? { Authorization: `Bearer ${tokenName ? variable(tokenName) : token}` } : {}),
  };
  const { clientId, clientSecret, scope, scopes = scope, callbackPort } = objectAt(entry.oauth);
  const fields = {
    timeout: seconds(entry.timeout),
    startupTimeout: seconds(entry.startup_timeout_ms),
    ...Object.fromEntries(
      Object.entries(entry).filter(
        ([key]) => !SKIPPED_KEYS.test(key) && !/^(env|headers)$/.test(serverKeyFor(key) ?? ""),
      ),
    ),
    ...(httpUrl ? { url: httpUrl } : {}),
    ...(Object.keys(env).length > 0 && { env }),
    ...(Object.keys(headers).length > 0 && { headers }),
    ...((clientId ?? scopes) ? { oauth: { clientId, clientSecret, scope: scopes, port: callbackPort } } : {}),
  };
  // Rewrites each host's syntax for variables as `${NAME}`, and the repository's path as `${workspace}`.
  const portable = (text: string) =>
    (HOSTS.some((host) => host.expandsBareVariables && host.serverFiles.includes(file))
      ? text.replace(/(?<![A-Za-z\d])\$([A-Z_][A-Z\d_]*|[a-z_][a-z\d_]*)\b/g, (_all, name) => variable(name))
      : text
    )
      .replace(/\$\{env:(\w+)\}|\{env:(\w+)\}/g, (_all, first, second) => variable(first ?? second))
      .replace(/\$\{workspace(Folder|Root)\}/g, () => variable("workspace"))
      .split(root)
      .reduce((before, after) => before + (/^[\w.-]/.test(after) ? root : variable("workspace")) + after);
  return JSON.parse(JSON.stringify(mapStrings(fields, portable)));
}

function serversIn(
  file: string,
  data: JsonObject,
  root: string,
  report: (path: string[], message: string, fix: string) => void,
): HostServer[] {
  // A plugin's mcp.json lists its servers at the top level, under no key.
  const groups = file.endsWith("mcp.json") ? [...TOP_KEYS, []] : TOP_KEYS;
  const { allowed, excluded } = objectAt(data.mcp);
  return groups.flatMap((group) =>
    Object.entries(objectAt(valueAt(data, group))).flatMap(([name, entry]): HostServer[] => {
      const path = [...group, name];
      // The top level and the "mcp" key hold settings as well as servers.
      const mayBeOther = group.length === 0 || group.join() === "mcp";
      if (!isObject(entry) || (mayBeOther && !looksLikeServer(entry))) return [];
      try {
        const filtered = listOf(excluded).includes(name) || (Array.isArray(allowed) && !allowed.includes(name));
        const { enabled, ...rest } = readServer({ ...translated(entry, file, root), name, from: file }, root);
        const config = filtered || enabled === false ? { ...rest, enabled: false } : rest;
        const dropped = Object.keys(entry).filter((key) => !serverKeyFor(key) && !KNOWN_KEYS.test(key));
        return isToolcrib(config) || config.name === "toolcrib" ? [] : [{ file, path, config, dropped }];
      } catch (error) {
        if (!(error instanceof BadDeclaration)) throw error;
        report(path, `${name} was not imported: ${error.message}`, error.fix);
        return [];
      }
    }),
  );
}

/** Reads the MCP servers from every host's project files, except for toolcrib itself. */
export function readHostServers(root: string, problems: Problem[]): HostServer[] {
  return HOST_FILES.flatMap((file) => {
    const text = readSmallText(root, file, problems);
    if (!text || (file === ".vscode/settings.json" && !text.includes('"mcp'))) return [];
    const parsed = file.endsWith(".toml") ? parseToml(file, text, problems) : readJsonc(file, text, problems);
    const report = (path: string[], message: string, fix: string) =>
      problems.push({ file, line: parsed?.lineOf(path, 0), message, fix, severity: "error" });
    return parsed ? serversIn(file, parsed.data, root, report) : [];
  });
}
