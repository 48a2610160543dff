import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../base/git/repository.js";
import { sha256 } from "../../base/hash.js";
import { SETTINGS_FILES } from "../../base/settings/settings.js";
import { MISNAMED_FILE, TOOLS_FILE } from "../../catalog/discovery/cli-tool.js";
import { declaredTools } from "../../catalog/discovery/discover.js";
import type { Host } from "../../hosts/host.js";
import { HOSTS } from "../../hosts/hosts.js";
import { describeProject, hostsInUse } from "./project.js";
import { asSettingsFile, proposeSettings, renderProposals } from "./proposals.js";
import { configSchemas } from "./schemas.js";
import { renderStarter, starterTools } from "./starter.js";
import { type Placement, Wiring } from "./wiring.js";

export interface InitPlan {
  wiring: Wiring;
  hosts: Host[];
  /** The steps that the user must do by hand for each host, such as adding an entry that `--local` could not write. */
  byHand: Map<Host, string[]>;
  /** Settings that the repository's files suggest, as TOML. `file` is set if they were put in a new settings file. */
  proposed?: { toml: string; file: string | undefined } | undefined;
}

export interface InitOptions {
  /** If empty, `init` wires the hosts in use, and `init --remove` unwires all hosts. */
  hosts: Host[];
  local: boolean;
}

const schemaFiles = async (): Promise<Placement[]> =>
  Object.entries(await configSchemas()).map(([name, text]) => ({
    file: `.toolcrib/schemas/${name}`,
    content: { kind: "whole", text },
  }));

/** Drafts a starter file and records its hash, so that `--remove` can tell whether anyone has edited it. */
function writeStarter(wiring: Wiring, file: string, text: string): void {
  wiring.edit(file, (draft) => {
    draft.after = text;
    wiring.receipt.set(true, "starter", sha256(text));
  });
}

/**
 * If the repository has no settings file, drafts one with the proposed settings. Otherwise only returns the proposals
 * that the existing files lack.
 */
async function propose(repository: Repository, wiring: Wiring, local: boolean): Promise<InitPlan["proposed"]> {
  const { proposals, leftOut } = await proposeSettings(repository);
  const file = SETTINGS_FILES[local ? 1 : 0] ?? "";
  if (!SETTINGS_FILES.some(wiring.project.exists) && wiring.mayChange(file)) {
    const toml = renderProposals(proposals, leftOut);
    if (!toml) return undefined;
    writeStarter(wiring, file, asSettingsFile(toml));
    return { toml, file };
  }
  const written = SETTINGS_FILES.map(wiring.project.read).join("\n");
  const isLacking = (key: string) => !new RegExp(`\\b${key}\\s*[=.\\]]`, "i").test(written);
  const lacking = (table: object) => Object.fromEntries(Object.entries(table).filter(([key]) => isLacking(key)));
  const toml = renderProposals(
    { tasks: lacking(proposals.tasks), verify: lacking(proposals.verify) },
    leftOut.filter(({ key }) => isLacking(key)),
  );
  return toml ? { toml, file: undefined } : undefined;
}

export async function planInit(repository: Repository, options: InitOptions): Promise<InitPlan> {
  const { root } = repository;
  const starter = [TOOLS_FILE, MISNAMED_FILE].some((file) => existsSync(join(root, file)))
    ? undefined
    : await starterTools(root);
  const project = await describeProject(
    repository,
    starter?.flatMap(({ env }) => env),
  );
  const wiring = await Wiring.plan(repository, project, options);
  const hosts = options.hosts.length > 0 ? options.hosts : hostsInUse(project, root);

  const byHand = new Map<Host, string[]>();
  for (const host of hosts) {
    const steps = host.pieces(project).flatMap((piece) => {
      const ignored = !options.local && wiring.git.ignored.has(piece.file);
      if (wiring.add(piece))
        return (
          piece.caution ?? (ignored ? `.gitignore covers ${piece.file}, so each teammate must run toolcrib init.` : [])
        );
      return `Git tracks ${piece.file}, so it has no ${piece.role === "tool hook" ? "hook" : piece.role} from toolcrib. ${piece.byHand ?? ""}`.trim();
    });
    byHand.set(host, [...new Set(steps)]);
  }
  if (starter && wiring.mayChange(TOOLS_FILE)) writeStarter(wiring, TOOLS_FILE, renderStarter(starter));
  if (!project.exists(TOOLS_FILE) && !starter) await declaredTools(root, wiring.problems);
  wiring.share(TOOLS_FILE);
  for (const schema of await schemaFiles()) wiring.add(schema);
  const proposed = await propose(repository, wiring, options.local);
  wiring.updateExcludes();
  return { wiring, hosts, byHand, proposed };
}

export async function planRemoval(repository: Repository, options: InitOptions): Promise<InitPlan> {
  const wiring = await Wiring.plan(repository, await describeProject(repository), options);
  const hosts = options.hosts.length > 0 ? options.hosts : HOSTS;
  wiring.unwire(hosts);
  if (!HOSTS.some((host) => !hosts.includes(host) && wiring.isWired(host))) {
    for (const schema of await schemaFiles()) wiring.remove(schema);
    const fresh = renderStarter(await starterTools(repository.root));
    for (const file of [TOOLS_FILE, ...SETTINGS_FILES].filter(wiring.project.exists)) {
      wiring.edit(file, (draft) => {
        // Delete a starter file only if nobody has edited it since `init` wrote it.
        const untouched = draft.after === fresh || wiring.receipt.has("starter", sha256(draft.after ?? ""));
        if (untouched && wiring.mayChange(file)) draft.after = undefined;
      });
    }
  }
  wiring.updateExcludes({ removing: true });
  return { wiring, hosts, byHand: new Map() };
}
