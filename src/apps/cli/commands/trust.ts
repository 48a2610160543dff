import { locateRepository } from "../../../base/git/repository.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { isTrusted, setTrust } from "../../../policy/trust.js";
import { print } from "../output.js";

export function trust(cwd: string, { revoke }: { revoke?: boolean }): void {
  const repository = locateRepository(cwd);
  if (!revoke) refuseInsidePortal("trust a repository");
  setTrust(repository, !revoke);
  if (!revoke)
    print(
      `${repository.main} is trusted: its own tools may run, now and as they change. toolcrib trust --revoke takes that back.`,
    );
  else if (isTrusted(repository)) print("The trust is revoked, but TOOLCRIB_TRUST=1 still trusts every repository.");
  else print(`${repository.main} is no longer trusted.`);
}
