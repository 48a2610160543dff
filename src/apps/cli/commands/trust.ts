import { locateRepository } from "../../../base/git/repository.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { Sandbox } from "../../../policy/sandbox/sandbox.js";
import { isTrusted, setTrust } from "../../../policy/trust.js";
import { print } from "../output.js";

export async function trust(cwd: string, { revoke }: { revoke?: boolean }): Promise<void> {
  const repository = locateRepository(cwd);
  if (!revoke) refuseInsidePortal("trust a repository");
  setTrust(repository, !revoke);
  if (!revoke)
    print(
      `${repository.main} is trusted: its own tools may run, now and as they change. toolcrib trust --revoke takes that back.`,
    );
  else if (isTrusted(repository)) print("The trust is revoked, but TOOLCRIB_TRUST=1 still trusts every repository.");
  else print(`${repository.main} is no longer trusted.`);
  const sandbox = revoke ? undefined : await new Sandbox(repository).state();
  if (sandbox?.on === false)
    print(
      `There is no sandbox here, since ${sandbox.why}. So this project's scripts, checks and git hooks will run unconfined, with all your rights and without a question, even after an agent has edited them. To get a sandbox, ${sandbox.fix}.`,
    );
}
