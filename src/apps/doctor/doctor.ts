import type { Repository } from "../../base/git/repository.js";
import { packagePath } from "../../base/package.js";
import { howToPutOnPath, toolcribOnPath } from "../setup/on-path.js";
import { checkCatalog } from "./catalog.js";
import { checkConfiguration } from "./configuration.js";
import { type Finding, fault, ok } from "./finding.js";
import { checkGit } from "./git.js";
import { checkHosts } from "./hosts.js";
import { checkLoginShell } from "./login-shell.js";
import { checkPortal } from "./portal.js";
import { checkSandbox } from "./sandbox.js";
import { checkServers } from "./servers.js";
import { checkStore } from "./store.js";

/** Runs all of `toolcrib doctor`'s checks in parallel, and returns their findings without duplicates. */
export async function runChecks(repository: Repository): Promise<Finding[]> {
  const onPath = toolcribOnPath(repository.root);
  const ownCommand = [process.execPath, packagePath("dist", "toolcrib.cjs")];
  const checks = await Promise.all([
    [
      onPath
        ? ok("PATH", `Hosts will start ${onPath}.`)
        : fault("PATH", "toolcrib is not on it, so no host can start it.", howToPutOnPath()),
    ],
    repository.root === repository.main ? [] : [ok("worktree", `Tools and settings are read from ${repository.main}.`)],
    checkGit(repository),
    checkConfiguration(repository),
    checkStore(repository),
    checkSandbox(repository),
    checkLoginShell(repository),
    // The catalog is checked after the MCP servers, so that it includes the tools that they have just listed.
    checkServers(repository).then(async (servers) => [...(await checkCatalog(repository)), ...servers]),
    checkPortal(onPath ? [onPath] : ownCommand, repository),
    checkHosts(repository, onPath ? undefined : ownCommand),
  ]);
  // Several checks can report the same error: a broken store also fails the portal check. Keep the first report, which
  // comes from the check closest to the cause.
  const keyOf = ({ subject, message }: Finding) => `${subject === "portal" ? "store" : subject} ${message}`;
  return checks
    .flat()
    .filter((finding, index, all) => all.findIndex((each) => keyOf(each) === keyOf(finding)) === index);
}
