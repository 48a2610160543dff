import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { isObject } from "../../base/formats/json.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import type { Repository } from "../../base/git/repository.js";
import { which } from "../../base/process/which.js";
import type { Host, Project } from "../../hosts/host.js";
import { HOSTS } from "../../hosts/hosts.js";
import { LiveCatalog } from "../../sources/live-catalog.js";
import { variablesIn } from "../../sources/mcp/placeholders.js";

/** What connected systems, the store and the export of spans read. Only those that the user has set are passed on. */
const READ_BY_THE_PORTAL =
  /^((GH|GITHUB)_(ENTERPRISE_)?TOKEN|GH_HOST|GITHUB_API_URL|LINEAR_API_KEY|SENTRY_(AUTH_TOKEN|ORG|URL)|RAILWAY_(API_)?TOKEN|TOOLCRIB_DATABASE_URL|PG(PASSWORD|PASSFILE|SSLMODE)|OTEL_\w+)$/;

/** `moreVariables` are those of tools that are about to be declared. */
export async function describeProject(repository: Repository, moreVariables: string[] = []): Promise<Project> {
  const { root } = repository;
  const read = (file: string) => readTypedFile(root, file, []) ?? "";
  const { tools, servers } = await new LiveCatalog(repository, { root }).current();
  const declared = tools.flatMap(({ needs, binding }) => [
    ...(needs?.env ?? []),
    ...((binding.kind === "cli" && binding.env) || []),
  ]);
  const templates = servers.flatMap(({ config: { command = "", args = [], url = "", env = {}, headers = {} } }) => [
    command,
    url,
    ...args,
    ...Object.values(env),
    ...Object.values(headers),
  ]);
  const named = templates.flatMap(variablesIn).filter((name) => name !== "HOME" && name !== "PATH");
  return {
    exists: (file) => existsSync(join(root, file)),
    read,
    json(file) {
      const value: unknown = parse(read(file));
      return isObject(value) ? value : {};
    },
    variables: [
      ...new Set([
        ...declared,
        ...named,
        ...Object.keys(process.env).filter((name) => READ_BY_THE_PORTAL.test(name)),
        ...moreVariables,
      ]),
    ].sort(),
  };
}

/** The hosts that the repository has files for, or that this machine has. */
export function hostsInUse(project: Project, root: string): Host[] {
  return HOSTS.filter(
    (host) => host.isUsedIn(project) || host.programs.some((program) => which(program, { cwd: root })),
  );
}
