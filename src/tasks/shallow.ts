import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../base/errors.js";
import { UNSHALLOW } from "../base/git/git.js";
import { type Branches, fetchBranch } from "./branches.js";
import { mainGit, type TaskServices } from "./services.js";

/** Each step is tried only if the one before did not reach far enough. */
const DEEPER = ["--deepen=100", "--deepen=2000", "--unshallow"];

/**
 * In a shallow clone, fetches more of the branches `names` until the two `commits` have a common ancestor, which a diff and
 * a merge need. Throws if that history cannot be fetched.
 */
export async function deepenUntilRelated(
  services: TaskServices,
  branches: Branches,
  commits: [string, string],
  names: string[],
): Promise<void> {
  const isCutOff = async () =>
    existsSync(join(services.repository.git?.commonDir ?? "", "shallow")) &&
    (await mainGit(services).attempt(["merge-base", ...commits])).exitCode === 1;
  const failures: string[] = [];
  for (const flag of DEEPER) {
    for (const name of new Set([...names, branches.defaultBranch])) {
      if (!(await isCutOff())) return;
      services.progress(`Fetching more of the history of ${name}`);
      failures.push(...(await fetchBranch(services, branches, name, [flag])));
    }
    if (failures.length > 0) break;
  }
  if (!(await isCutOff())) return;
  const message = `This clone is shallow, and lacks the commit where the work forked from ${names[0]}.`;
  throw new ToolError("CONFLICT", [message, ...failures.slice(0, 1)].join(" "), { next: UNSHALLOW });
}
