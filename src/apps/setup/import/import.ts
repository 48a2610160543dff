import { ToolError } from "../../../base/errors.js";
import { canonicalJson } from "../../../base/formats/json.js";
import { describeProblem, type Problem } from "../../../base/formats/typed-file.js";
import { plainName } from "../../../base/nearest.js";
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
  /** The values that were written out, by the variables that stand for them now. */
  secrets: Record<string, string>;
  /** False where manifest.config.json has it already. */
  isNew: boolean;
  /** Each entry that is this server, and whether it differs from the one that counts. */
  entries: (HostServer & { differs: boolean })[];
}

const launchKeyOf = ({ command, args, url, env, headers, cwd }: ServerConfig) =>
  canonicalJson([command, args, url, env, headers, cwd]);

/** Whether `server` says all that the entry does, so that nothing is lost when the entry goes. */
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

function mergeServers(existing: ServerConfig[], found: HostServer[]): Imported[] {
  const servers: Imported[] = existing.map((config) => ({ config, secrets: {}, isNew: false, entries: [] }));
  for (const entry of found) {
    const { config, secrets } = withoutSecrets(entry.config);
    const inOtherFiles = servers.filter(({ entries }) => !entries.some(({ file }) => file === entry.file));
    const same =
      inOtherFiles.find((server) => plainName(server.config.name) === plainName(config.name)) ??
      inOtherFiles.find(
        (server) => launchKeyOf(server.config) === launchKeyOf(config) && Object.keys(secrets).length === 0,
      );
    if (same) {
      // A teammate may have imported it, and this clone's own file holds the value.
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

function withSources(text: string | undefined, added: ServerConfig[]): string {
  const start = text?.trim() ? text : '{\n  "version": 1\n}\n';
  const key = Object.keys(parseJsonc(start)).find((written) => plainName(written) === "sources");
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

/** Works out what importing changes. Nothing is written. */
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

/** The hosts' files without those servers. An entry that differs from what was imported would be lost, so it stays. */
export function planRemoval(root: string, servers: Imported[], problems: Problem[]): Drafts {
  const drafts = new Drafts(root);
  for (const { file, path } of servers.flatMap(({ entries }) => entries.filter(({ differs }) => !differs)))
    edit(drafts, problems, file, (text = "") =>
      file.endsWith(".toml") ? removeTomlTable(text, path) : removeJson(text, path),
    );
  return drafts;
}
