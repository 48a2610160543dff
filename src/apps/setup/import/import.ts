import { ToolError } from "../../../base/errors.js";
import { canonicalJson } from "../../../base/formats/json.js";
import { describeProblem, type Problem } from "../../../base/formats/small-text.js";
import { normalizeName } from "../../../base/nearest.js";
import { configsOf, DEFAULT_SOURCES, readConfig } from "../../../sources/config.js";
import { CONFIG_FILE } from "../../../sources/manifest-files.js";
import type { ServerConfig } from "../../../sources/mcp/server-config.js";
import { mcpSource } from "../../../sources/mcp/source.js";
import { Drafts } from "../drafts.js";
import { insertJson, parseJsonc, removeJson } from "../editors/jsonc-edit.js";
import { removeTomlTable } from "../editors/toml-edit.js";
import { UneditableFile } from "../editors/uneditable-file.js";
import { type HostServer, readHostServers } from "./host-servers.js";
import { withoutSecrets } from "./literal-secrets.js";

export interface Imported {
  config: ServerConfig;
  /** Secrets that the host's file held in plain text, keyed by the variable that replaces each one in `config`. */
  secrets: Record<string, string>;
  /** False if manifest.config.json already has this server. */
  isNew: boolean;
  /**
   * The entries for this server in the hosts' files. `differs` is true if an entry has settings that `config` lacks.
   */
  entries: (HostServer & { differs: boolean })[];
}

/** Two configs with the same key start, or connect to, the same server. */
const launchKeyOf = ({ command, args, url, env, headers, cwd }: ServerConfig) =>
  canonicalJson([command, args, url, env, headers, cwd]);

/** Whether `server` has all the settings and secrets of a host's entry, so that removing the entry loses nothing. */
function isCoveredBy(
  server: Imported,
  { name, from: _from, ...config }: ServerConfig,
  secrets: Imported["secrets"],
): boolean {
  return (
    launchKeyOf(server.config) === launchKeyOf({ name, ...config }) &&
    canonicalJson({ ...server.config, ...config }) === canonicalJson(server.config) &&
    Object.entries(secrets).every(([variable, value]) => server.secrets[variable] === value)
  );
}

/**
 * Groups the hosts' entries into servers. Entries in different files are the same server if they have the same name, or
 * start the same way and hold no secrets. Name clashes get a numeric suffix.
 */
function mergeServers(existing: ServerConfig[], found: HostServer[]): Imported[] {
  const servers: Imported[] = existing.map((config) => ({ config, secrets: {}, isNew: false, entries: [] }));
  for (const entry of found) {
    const { config, secrets } = withoutSecrets(entry.config);
    const inOtherFiles = servers.filter(({ entries }) => !entries.some(({ file }) => file === entry.file));
    const same =
      inOtherFiles.find((server) => normalizeName(server.config.name) === normalizeName(config.name)) ??
      inOtherFiles.find(
        (server) => launchKeyOf(server.config) === launchKeyOf(config) && Object.keys(secrets).length === 0,
      );
    if (same) {
      // A teammate may have imported this server. Take its secrets from the host's file in this clone.
      if (!same.isNew && same.entries.length === 0) same.secrets = secrets;
      same.entries.push({ ...entry, differs: !isCoveredBy(same, config, secrets) });
      continue;
    }
    let { name } = config;
    for (let count = 2; servers.some((server) => server.config.name === name); count++)
      name = `${config.name}_${count}`;
    servers.push({ config: { ...config, name }, secrets, isNew: true, entries: [{ ...entry, differs: false }] });
  }
  return servers.filter(({ entries }) => entries.length > 0);
}

/** Adds servers to the text of manifest.config.json. A file without `sources` gets the default sources first. */
function withSources(text: string | undefined, added: ServerConfig[]): string {
  const start = text?.trim() ? text : '{\n  "version": 1\n}\n';
  const key = Object.keys(parseJsonc(start)).find((written) => normalizeName(written) === "sources");
  const defaults = DEFAULT_SOURCES.map(({ source, config }) => ({ kind: source.kind, ...config }));
  return added.reduce(
    (edited, { name, ...config }) =>
      insertJson(edited, [key ?? "sources"], undefined, { kind: "mcp", name, ...config }),
    key ? start : insertJson(start, [], "sources", defaults),
  );
}

function edit(
  drafts: Drafts,
  problems: Problem[],
  file: string,
  change: (text: string | undefined) => string,
): boolean {
  try {
    const draft = drafts.open(file);
    draft.after = change(draft.after);
    return true;
  } catch (error) {
    if (!(error instanceof UneditableFile)) throw error;
    problems.push(error.toProblem(file, "Change it by hand."));
    return false;
  }
}

/** Plans an import as drafts. Nothing is written. */
export async function planImport(root: string) {
  const { sources, problems: faults } = await readConfig(root);
  const existing = configsOf(mcpSource, { sources });
  const drafts = new Drafts(root);
  if (faults[0])
    throw new ToolError("CONFIG_ERROR", describeProblem(faults[0]), { next: "Mend that first. Nothing was imported." });
  const problems: Problem[] = [];
  const servers = mergeServers(existing, readHostServers(root, problems));
  const added = servers.flatMap(({ config, isNew }) => (isNew ? config : []));
  const isEditable = added.length === 0 || edit(drafts, problems, CONFIG_FILE, (text) => withSources(text, added));
  return { servers: isEditable ? servers : [], drafts, problems };
}

/** Drafts the removal of `servers` from the hosts' files. An entry that differs from the imported one is kept. */
export function planRemoval(root: string, servers: Imported[], problems: Problem[]): Drafts {
  const drafts = new Drafts(root);
  for (const { file, path } of servers.flatMap(({ entries }) => entries.filter(({ differs }) => !differs)))
    edit(drafts, problems, file, (text = "") =>
      file.endsWith(".toml") ? removeTomlTable(text, path) : removeJson(text, path),
    );
  return drafts;
}
