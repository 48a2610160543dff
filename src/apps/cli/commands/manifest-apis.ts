import { toToolError } from "../../../base/errors.js";
import { writeAtomically } from "../../../base/files/atomic.js";
import { describeProblem } from "../../../base/formats/small-text.js";
import type { Repository } from "../../../base/git/repository.js";
import { plural } from "../../../base/text.js";
import type { ToolEntry } from "../../../catalog/entry.js";
import { differences } from "../../../catalog/manifest-differences.js";
import { toolsInManifest } from "../../../sources/manifest-files.js";
import type { ApiConfig } from "../../../sources/openapi/api-config.js";
import { readApi } from "../../../sources/openapi/read.js";
import { localManifestOf } from "../../../sources/openapi/recorded.js";
import { documentServer } from "../../../sources/openapi/service.js";
import { forPeople } from "../../doctor/finding.js";
import { print, warn } from "../output.js";

/** Records the operations of the person's own APIs in the state folder, and says what has changed. */
export async function recordLocalApis(repository: Repository, apis: ApiConfig[]): Promise<void> {
  for (const config of apis) {
    const { tools, problems } = await readApi(config, repository, repository.main);
    for (const problem of problems) warn(describeProblem(problem));
    if (!tools) continue;
    const file = localManifestOf(repository, config);
    const text = JSON.stringify({ tools });
    const changes = differences(JSON.stringify({ tools: toolsInManifest(file) }), text).join("; ");
    writeAtomically(file, text);
    print(`Recorded the tools of ${config.name} for you alone${changes ? `: ${changes}` : "."}`);
    printServers(repository, config, tools);
  }
}

/** Says where an API's requests will go, since a document may choose that, or why they cannot go anywhere yet. */
export function printServers(repository: Repository, config: ApiConfig, tools: ToolEntry[]): void {
  const own = tools.filter(({ binding }) => binding.api === config.name);
  const recorded = `${config.name}: ${plural(own.length, "operation")}`;
  try {
    const servers = own.map(({ binding }) => {
      const main = config.url ?? documentServer(config, String(binding.server), repository);
      return binding.ownServer && !config.url ? new URL(String(binding.ownServer), main).href : main;
    });
    if (own.length > 0) print(`${recorded}, at ${[...new Set(servers)].join(" and ")}`);
  } catch (error) {
    const { message, next } = toToolError(error);
    warn(`${recorded}, which cannot be called yet: ${message}. ${forPeople(next)}`);
  }
}
