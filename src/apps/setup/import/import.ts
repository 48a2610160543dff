import { ToolError } from "../../../base/errors.js";
import { canonicalJson } from "../../../base/formats/json.js";
import { describeProblem, type Problem } from "../../../base/formats/small-text.js";
import type { Repository } from "../../../base/git/repository.js";
import { normalizeName } from "../../../base/nearest.js";
import { configsOf, DEFAULT_SOURCES, readConfig } from "../../../sources/config.js";
import { CONFIG_FILE, LOCAL_CONFIG_FILE } from "../../../sources/manifest-files.js";
import type { ServerConfig } from "../../../sources/mcp/server-config.js";
import { mcpSource } from "../../../sources/mcp/source.js";
import { Drafts } from "../drafts.js";
import { insertJson, parseJsonc, removeJson } from "../editors/jsonc-edit.js";
import { removeTomlTable } from "../editors/toml-edit.js";
import { UneditableFile } from "../editors/uneditable-file.js";
import { isTrackedLocalConfig, sharedFiles } from "../local-config.js";
import { type HostServer, readHostServers } from "./host-servers.js";
import { withoutSecrets } from "./literal-secrets.js";

export interface Imported {
  config: ServerConfig;
  /** Secrets that the host's file held in plain text, keyed by the variable that replaces each one in `config`. */
  secrets: Record<string, string>;
  /** False if one of the two config files already has this server. */
  isNew: boolean;
  /**
   * The entries for this server in the hosts' files. `differs` is true if an entry has settings that `config` lacks.
   * `shared` is true if teammates have that file too.
   */
  entries: (HostServer & { differs: boolean; shared: boolean })[];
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
 * start the same way and hold no secrets. Name clashes get a numeric suffix. The `sharedFiles` come first, so that the
 * team's server is never built from one person's entry.
 */
function mergeServers(existing: ServerConfig[], found: HostServer[], sharedFiles: string[]): Imported[] {
  const servers: Imported[] = existing.map((config) => ({ config, secrets: {}, isNew: false, entries: [] }));
  const marked = found.map((entry) => ({ ...entry, shared: sharedFiles.includes(entry.file) }));
  for (const entry of marked.toSorted((a, b) => Number(b.shared) - Number(a.shared))) {
    const { config, secrets } = withoutSecrets(entry.config);
    const inOtherFiles = servers.filter(({ entries }) => !entries.some(({ file }) => file === entry.file));
    const same =
      inOtherFiles.find((server) => normalizeName(server.config.name) === normalizeName(config.name)) ??
      inOtherFiles.find(
        (server) => launchKeyOf(server.config) === launchKeyOf(config) && Object.keys(secrets).length === 0,
      );
    if (same) {
      // A teammate may have imported this server. Take its secrets from the host's file in this clone.
      // The team's file must not replace the secrets of a person's own server, though.
      const isOwn = same.config.local && entry.shared;
      if (!same.isNew && same.entries.length === 0 && !isOwn) same.secrets = secrets;
      same.entries.push({ ...entry, differs: !isCoveredBy(same, config, secrets) });
      continue;
    }
    let { name } = config;
    for (let count = 2; servers.some((server) => server.config.name === name); count++)
      name = `${config.name}_${count}`;
    const placed: ServerConfig = entry.shared ? { ...config, name } : { ...config, name, local: true };
    servers.push({ config: placed, secrets, isNew: true, entries: [{ ...entry, differs: false }] });
  }
  return servers.filter(({ entries }) => entries.length > 0);
}

/** Adds servers to the text of a config file. A file without `sources` gets `defaults` first. */
function withSources(text: string | undefined, added: ServerConfig[], defaults: object[]): string {
  const start = text?.trim() ? text : '{\n  "version": 1\n}\n';
  const key = Object.keys(parseJsonc(start)).find((written) => normalizeName(written) === "sources");
  return added.reduce(
    (edited, { name, local: _local, ...config }) =>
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

/** Plans an import as drafts, of the team's config file and of the person's own. Nothing is written. */
export async function planImport(repository: Repository) {
  const { root, main } = repository;
  const { sources, problems: faults } = await readConfig(root, main);
  if (faults[0])
    throw new ToolError("CONFIG_ERROR", describeProblem(faults[0]), { next: "Mend that first. Nothing was imported." });
  const problems: Problem[] = [];
  const found = readHostServers(root, problems);
  const shared = await sharedFiles(repository, [...new Set(found.map(({ file }) => file))]);
  const servers = mergeServers(configsOf(mcpSource, { sources }), found, shared);
  const added = servers.flatMap(({ config, isNew }) => (isNew ? config : []));
  const forTeam = added.filter(({ local }) => !local);
  const forPerson = added.filter(({ local }) => local);
  if (forPerson.length > 0 && (await isTrackedLocalConfig(repository)))
    throw new ToolError("CONFIG_ERROR", `Git tracks ${LOCAL_CONFIG_FILE}, so your own servers would be committed.`, {
      next: "Run git rm --cached on it first. Nothing was imported.",
    });

  const drafts = new Drafts(root);
  const localDrafts = new Drafts(main);
  const defaults = DEFAULT_SOURCES.map(({ source, config }) => ({ kind: source.kind, ...config }));
  const isEditable =
    (forTeam.length === 0 || edit(drafts, problems, CONFIG_FILE, (text) => withSources(text, forTeam, defaults))) &&
    (forPerson.length === 0 ||
      edit(localDrafts, problems, LOCAL_CONFIG_FILE, (text) => withSources(text, forPerson, [])));
  if (isEditable) return { servers, drafts, localDrafts, problems };
  return { servers: [], drafts: new Drafts(root), localDrafts: new Drafts(main), problems };
}

/**
 * Drafts the removal of `servers` from the hosts' files. An entry is kept if it differs from the imported one, or if
 * teammates rely on it while only this person has the server.
 */
export function planRemoval(root: string, servers: Imported[], problems: Problem[]): Drafts {
  const drafts = new Drafts(root);
  const removable = servers.flatMap(({ config, entries }) =>
    entries.filter(({ differs, shared }) => !differs && !(shared && config.local)),
  );
  for (const { file, path } of removable)
    edit(drafts, problems, file, (text = "") =>
      file.endsWith(".toml") ? removeTomlTable(text, path) : removeJson(text, path),
    );
  return drafts;
}
