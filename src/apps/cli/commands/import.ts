import { describeProblem } from "../../../base/formats/small-text.js";
import { locateRepository, type Repository } from "../../../base/git/repository.js";
import { stateFolder } from "../../../base/state-folders.js";
import { byteLength, plural } from "../../../base/text.js";
import { isTrusted } from "../../../policy/trust.js";
import { CALL, GET_STEERING } from "../../../portal/surface.js";
import { importedSecrets } from "../../../sources/mcp/connection/credentials.js";
import { readServerRecord, recordFile } from "../../../sources/mcp/server-record.js";
import { expand } from "../../../sources/placeholders.js";
import { forPeople } from "../../doctor/finding.js";
import type { Drafts } from "../../setup/drafts.js";
import { type Imported, planImport, planRemoval } from "../../setup/import/import.js";
import { saveLocalConfig } from "../../setup/local-config.js";
import { EXIT, print, table, warn } from "../output.js";
import { withPortal } from "../session.js";

export interface ImportFlags {
  dryRun?: boolean;
  move?: boolean;
}

/** Lists the placeholders in a server's config that only an agent host can fill in, and toolcrib cannot. */
const unknownPlaceholders = ({ config }: Imported): string[] =>
  expand(
    Object.values(config)
      .flatMap((value) => (typeof value === "object" ? Object.values(value) : value))
      .join(" "),
    { workspace: "", home: "", variable: () => "x" },
  ).unknown;

function notesOn(server: Imported): string[] {
  const { config, secrets, entries, isNew } = server;
  const unknown = unknownPlaceholders(server);
  const [first, ...others] = entries;
  const variables = Object.keys(secrets).join(", ");
  const notes: string[] = [];
  if (isNew && config.local) notes.push("Git does not share that file, so this server is yours alone.");
  if (config.local && entries.some(({ shared }) => shared))
    notes.push("It is yours alone. To share it, take it out of manifest.config.local.json, and import again.");
  if (config.enabled === false) notes.push("It is off.");
  if (unknown.length > 0)
    notes.push(`It needs a value: put a variable, as \${NAME}, in place of ${unknown.join(" and ")}.`);
  if (isNew && variables)
    notes.push(
      `What looks like a secret became ${variables}. Yours is kept outside the repository${config.local ? "" : "; teammates must set that"}.`,
    );
  for (const { file, differs } of isNew ? others : entries)
    notes.push(`It is also in ${file}${differs ? ", with differences that were not taken" : ""}.`);
  if (isNew && first?.dropped.length) notes.push(`Not carried over: ${first.dropped.join(", ")}.`);
  return notes;
}

/** Starts each enabled server once to record its tools, and prints their size. Returns the names of failed servers. */
async function measure(repository: Repository, servers: Imported[]): Promise<string[]> {
  const running = servers.map(({ config }) => config).filter(({ enabled }) => enabled !== false);
  const failures = await withPortal(repository.root, (portal) =>
    Promise.all(running.map((config) => portal.servers.list(config))),
  );
  let serverBytes = 0;
  const rows = running.map((config, index) => {
    const failure = failures[index];
    if (failure) return ["", config.name, `${failure.message} (${forPeople(failure.next)})`];
    const { live = [], bytes = 0 } = readServerRecord(recordFile(stateFolder(repository), config));
    const count = live.filter(({ binding }) => binding.tool).length;
    serverBytes += bytes;
    return ["", config.name, `${plural(count, "tool")}, ${bytes.toLocaleString("en")} bytes`];
  });
  const portalBytes = byteLength(JSON.stringify([GET_STEERING, CALL]));
  print(`\n${table(rows)}`);
  if (serverBytes > 0)
    print(
      `\nContext${serverBytes > portalBytes ? " saved" : ""}: a host loads ${serverBytes.toLocaleString("en")} bytes of tool definitions for these, and ${portalBytes.toLocaleString("en")} for toolcrib with all of them behind it.`,
    );
  return running.filter((_config, index) => failures[index]).map(({ name }) => name);
}

const filesOf = (...all: Drafts[]) => all.flatMap((drafts) => drafts.changed().map(({ file }) => file)).join(", ");

function save(drafts: Drafts): void {
  const files = filesOf(drafts);
  for (const draft of drafts.changed()) drafts.save(draft);
  if (files) print(`\nChanged ${files}.`);
}

export async function importServers(cwd: string, { dryRun, move }: ImportFlags): Promise<number> {
  const repository = locateRepository(cwd);
  const { servers, drafts, localDrafts, problems } = await planImport(repository);
  const rows = servers.flatMap((server) => [
    [server.isNew ? "new" : "known", server.config.name, server.isNew ? `from ${server.config.from}` : ""],
    ...notesOn(server).map((note) => ["", "", note]),
  ]);
  print(rows.length > 0 ? table(rows) : "The hosts' project files name no MCP server besides toolcrib.");
  const notMoved = new Set(
    servers.filter((server) => unknownPlaceholders(server).length > 0).map(({ config }) => config.name),
  );
  const shouldMove = ({ config }: Imported) => move && !notMoved.has(config.name);
  const removal = () => planRemoval(repository.root, servers.filter(shouldMove), problems);
  if (dryRun) print(`\nThis was a dry run. It would change: ${filesOf(drafts, localDrafts, removal()) || "nothing"}.`);
  else if (servers.length > 0) {
    // Save the secrets first and change the hosts' files last, so that an interruption never loses a secret.
    for (const { config, secrets } of servers.filter((server) => Object.keys(server.secrets).length > 0)) {
      const file = importedSecrets(repository, config.name, { create: true });
      file.write({ ...file.read(), ...secrets });
    }
    save(drafts);
    for (const draft of localDrafts.changed()) {
      await saveLocalConfig(repository, draft);
      print(`\nChanged ${draft.file}, which git ignores and only you can read.`);
    }
    if (isTrusted(repository)) for (const name of await measure(repository, servers)) notMoved.add(name);
    else
      print(
        "\nThey stay off, and the context saved cannot be measured, until you run toolcrib trust. Then import again.",
      );
    save(removal());
    if (!move)
      print(
        "The hosts' files are as they were, so hosts still load those servers too. toolcrib import --move takes them out.",
      );
    else if (notMoved.size > 0) print(`Left in the hosts' files until they work here: ${[...notMoved].join(", ")}.`);
    if (servers.some(({ config }) => !config.local))
      print(
        "Next: toolcrib manifest records the shared servers' tools for review, and toolcrib init passes their variables through Codex and Gemini.",
      );
  }
  for (const problem of problems) warn(describeProblem(problem));
  return problems.length > 0 ? EXIT.error : EXIT.ok;
}
