import type { Repository } from "../../base/git/repository.js";
import { packagePath } from "../../base/package.js";
import { howToPutOnPath, toolcribOnPath } from "../setup/on-path.js";
import { checkCatalog } from "./catalog.js";
import { checkConfiguration } from "./configuration.js";
import { type Finding, fault, ok } from "./finding.js";
import { checkHosts } from "./hosts.js";
import { checkLoginShell } from "./login-shell.js";
import { checkPortal } from "./portal.js";
import { checkSandbox } from "./sandbox.js";
import { checkServers } from "./servers.js";
import { checkStore } from "./store.js";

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
    checkConfiguration(repository),
    checkStore(repository),
    checkSandbox(repository),
    checkLoginShell(repository),
    // After the servers have told their tools.
    checkServers(repository).then(async (servers) => [...(await checkCatalog(repository)), ...servers]),
    checkPortal(onPath ? [onPath] : ownCommand, repository),
    checkHosts(repository, onPath ? undefined : ownCommand),
  ]);
  // Several checks can meet one fault: a broken store fails the portal too. The first to name it is the nearest.
  const keyOf = ({ subject, message }: Finding) => `${subject === "portal" ? "store" : subject} ${message}`;
  return checks
    .flat()
    .filter((finding, index, all) => all.findIndex((each) => keyOf(each) === keyOf(finding)) === index);
}
