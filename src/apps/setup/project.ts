import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { isObject } from "../../base/formats/json.js";
import { readSmallText } from "../../base/formats/small-text.js";
import type { Repository } from "../../base/git/repository.js";
import { which } from "../../base/process/which.js";
import type { Host, Project } from "../../hosts/host.js";
import { HOSTS } from "../../hosts/hosts.js";
import { LiveCatalog } from "../../sources/live-catalog.js";
import { runnerOf } from "../../sources/sources.js";
import { FAMILIES_BY_NAME } from "../../tools/families.js";

/** Whether the portal itself reads this environment variable: for its store, for OpenTelemetry or for a connector. */
const isReadByPortal = (name: string) =>
  /^(TOOLCRIB_DATABASE_URL|PG(PASSWORD|PASSFILE|SSLMODE)|OTEL_\w+)$/.test(name) ||
  [...FAMILIES_BY_NAME.values()].some(({ variables }) => variables?.includes(name));

/**
 * Describes the repository for wiring hosts. `moreVariables` are the environment variables of tools that `init` is
 * about to declare.
 */
export async function describeProject(repository: Repository, moreVariables: string[] = []): Promise<Project> {
  const { root } = repository;
  const read = (file: string) => readSmallText(root, file, []) ?? "";
  // The variables' names go into the hosts' files, which are committed, so leave out the person's own sources.
  const catalog = new LiveCatalog(repository, { root, sharedOnly: true });
  const { tools } = await catalog.current();
  const { sources } = await catalog.config();
  const declared = tools.flatMap((tool) => [
    ...(tool.needs?.env ?? []),
    ...(runnerOf(tool).variables?.(tool.binding) ?? []),
  ]);
  const named = (await Promise.all(sources.map(({ source, config }) => source.variables?.(config) ?? []))).flat();
  return {
    exists: (file) => existsSync(join(root, file)),
    read,
    json(file) {
      const value: unknown = parse(read(file));
      return isObject(value) ? value : {};
    },
    variables: [
      ...new Set([...declared, ...named, ...Object.keys(process.env).filter(isReadByPortal), ...moreVariables]),
    ].sort(),
  };
}

/** The hosts that have config files in the repository, or are installed on this machine. */
export function hostsInUse(project: Project, root: string): Host[] {
  return HOSTS.filter(
    (host) => host.isUsedIn(project) || host.programs.some((program) => which(program, { cwd: root })),
  );
}
