import { messageOf } from "../../base/errors.js";
import { gitIn } from "../../base/git/git.js";
import type { Repository } from "../../base/git/repository.js";
import { gitVersion, OLDEST_GIT, tooOld } from "../../base/git/version.js";
import { type Finding, fault, ok } from "./finding.js";

const INSTALL = `Install git ${OLDEST_GIT} or later.`;

export function checkGit({ root }: Repository): Promise<Finding[]> {
  return gitVersion(gitIn(root)).then(
    (version) => {
      const problem = tooOld(version);
      return [problem ? fault("git", problem, INSTALL) : ok("git", `Version ${version}.`)];
    },
    (error: unknown) => [fault("git", messageOf(error), INSTALL)],
  );
}
