import { existsSync, readFileSync } from "node:fs";
import { messageOf, type ToolError } from "../../../base/errors.js";
import { writeAtomically } from "../../../base/files/atomic.js";
import { locate } from "../../../base/files/paths.js";
import { canonicalJson, tryParseJson } from "../../../base/formats/json.js";
import { decodeAnyText, describeProblem } from "../../../base/formats/small-text.js";
import { locateRepository, type Repository } from "../../../base/git/repository.js";
import { stateFolder } from "../../../base/state-folders.js";
import { plural } from "../../../base/text.js";
import type { Catalog } from "../../../catalog/catalog.js";
import { indexInBackground } from "../../../catalog/embeddings/indexer.js";
import { installedModel } from "../../../catalog/embeddings/installed.js";
import { generatedFiles } from "../../../catalog/generated-files.js";
import { differences } from "../../../catalog/manifest-differences.js";
import { isTrusted } from "../../../policy/trust.js";
import { configsOf, readConfig } from "../../../sources/config.js";
import { LiveCatalog } from "../../../sources/live-catalog.js";
import { CONFIG_FILE, LOCAL_CONFIG_FILE, MANIFEST_FOLDER } from "../../../sources/manifest-files.js";
import type { ServerConfig } from "../../../sources/mcp/server-config.js";
import { recordFile, updateServerRecord } from "../../../sources/mcp/server-record.js";
import { mcpSource } from "../../../sources/mcp/source.js";
import { openapiSource } from "../../../sources/openapi/source.js";
import { forPeople } from "../../doctor/finding.js";
import { EXIT, print, warn } from "../output.js";
import { withPortal } from "../session.js";
import { printServers, recordLocalApis } from "./manifest-apis.js";

/** Normalises JSON text, so that a change of formatting or line endings does not make a file count as out of date. */
const normalized = (text: string) => canonicalJson(tryParseJson(text) ?? text);

async function listTools(root: string, servers: ServerConfig[]): Promise<(ToolError | undefined)[]> {
  if (servers.length === 0) return [];
  return withPortal(root, (portal) => Promise.all(servers.map((config) => portal.servers.list(config))));
}

function warnNotListed({ name }: ServerConfig, { message, next }: ToolError): void {
  warn(`${name} was not asked for its tools, so they stay as recorded: ${message}\n${forPeople(next)}`);
}

function acceptTools(repository: Repository, config: ServerConfig): void {
  updateServerRecord(recordFile(stateFolder(repository), config), (record) => ({ pinned: record.live }));
}

function failUntrusted(need: string): number {
  warn(
    `This repository's ${need} to be recorded, and it is not trusted. Run toolcrib trust; in CI, set TOOLCRIB_TRUST=1.`,
  );
  return EXIT.error;
}

/**
 * Accepts the current tools of the person's own servers and APIs. Their record is in the state folder, and a failure here is only
 * reported, since it says nothing about the team's manifest.
 */
async function recordLocalSources(repository: Repository): Promise<void> {
  const { sources, problems } = await readConfig(repository.main);
  for (const problem of problems.filter(({ file }) => file === LOCAL_CONFIG_FILE)) warn(describeProblem(problem));
  const apis = configsOf(openapiSource, { sources }).filter(({ local }) => local);
  if (isTrusted(repository)) await recordLocalApis(repository, apis);
  else if (apis.length > 0) failUntrusted("OpenAPI documents must be loaded");
  const servers = configsOf(mcpSource, { sources }).filter(({ local, enabled }) => local && enabled !== false);
  if (servers.length === 0 || !isTrusted(repository)) return;
  const failures = await listTools(repository.main, servers);
  for (const [index, config] of servers.entries()) {
    const failure = failures[index];
    if (failure) warnNotListed(config, failure);
    else {
      acceptTools(repository, config);
      print(`Recorded the tools of ${config.name} for you alone.`);
    }
  }
}

/** With a model for search, starts making the vectors of new tools, so that the next search does not lack them. */
async function indexForSearch({ tools }: Catalog): Promise<void> {
  try {
    const model = installedModel();
    if (model) await indexInBackground(model, (await import("../../../catalog/tool-search.js")).passagesOf(tools));
  } catch (error) {
    warn(`The tools were not indexed for search by meaning: ${messageOf(error)}. Run toolcrib doctor.`);
  }
}

export async function manifest(cwd: string, { check }: { check?: boolean }): Promise<number> {
  const repository = locateRepository(cwd);
  const { root } = repository;
  const live = new LiveCatalog(repository, { root, sharedOnly: true, ignoreCache: true, isRecording: true });
  const servers = configsOf(mcpSource, await live.config()).filter(({ enabled }) => enabled !== false);
  if (servers.length > 0 && !isTrusted(repository)) return failUntrusted("MCP servers must be started");
  const failures = await listTools(root, servers);
  const catalog = await live.current();
  if (catalog.needsTrust) return failUntrusted("TypeScript tools and OpenAPI documents must be loaded");
  const faults = catalog.problems.filter(({ file, severity }) => file === CONFIG_FILE && severity === "error");
  if (faults.length > 0) {
    warn(`${faults.map(describeProblem).join("\n")}\nNothing was written.`);
    return EXIT.error;
  }
  const checkout = { root, gitDirs: [], stateFolder: stateFolder(repository) };
  let drift = false;
  for (const [name, text] of Object.entries(generatedFiles(catalog))) {
    const { absolute, path } = locate(checkout, `${MANIFEST_FOLDER}/${name}`, { write: true });
    const recorded = existsSync(absolute) ? decodeAnyText(readFileSync(absolute)) : undefined;
    if (recorded !== undefined && normalized(recorded) === normalized(text)) continue;
    drift = true;
    const changes = recorded === undefined ? "" : differences(recorded, text).join("; ");
    const detail = changes && `: ${changes}`;
    if (check) warn(`${path} is ${recorded === undefined ? "missing" : "out of date"}${detail}`);
    else {
      writeAtomically(absolute, text);
      print(`Wrote ${path}${detail}`);
    }
  }
  for (const config of configsOf(openapiSource, await live.config())) printServers(repository, config, catalog.tools);
  for (const problem of catalog.problems) warn(describeProblem(problem));
  for (const [index, config] of servers.entries()) {
    const failure = failures[index];
    if (failure) warnNotListed(config, failure);
    // Accept the server's current tools only in the main checkout. A worktree's manifest applies once it is merged.
    else if (!check && root === repository.main) acceptTools(repository, config);
  }
  if (!catalog.lookUp("tools.search"))
    warn(
      `${CONFIG_FILE} lists sources without {"kind": "builtin"}, so agents cannot search. A list replaces the default sources.`,
    );
  if (!check) await recordLocalSources(repository);
  if (!check) await indexForSearch(catalog);
  if (check && drift) warn("Run toolcrib manifest, and commit what it writes.");
  else
    print(
      `${plural(catalog.tools.length, "tool")}, ${catalog.core.length} of them core.${drift ? "" : " The generated files are up to date."}`,
    );
  const hasErrors = failures.some(Boolean) || catalog.problems.some(({ severity }) => severity === "error");
  return hasErrors || (check && drift) ? EXIT.error : EXIT.ok;
}
