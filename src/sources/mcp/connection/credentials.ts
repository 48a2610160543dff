import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../../base/files/atomic.js";
import type { Repository } from "../../../base/git/repository.js";
import { sha256 } from "../../../base/hash.js";
import { userStateFolder } from "../../../base/state-folders.js";
import { cloneId } from "../../../policy/trust.js";

/**
 * A JSON file in the user's state folder that only the user can read. Policy knows its extension as a secret file's.
 */
export class CredentialFile<Content extends object> {
  readonly path: string;

  constructor(key: string) {
    this.path = join(userStateFolder(), "credentials", `${sha256(key).slice(0, 24)}.toolcrib-secret`);
  }

  read(): Partial<Content> {
    try {
      return JSON.parse(readFileSync(this.path, "utf8"));
    } catch {
      return {};
    }
  }

  write(content: Partial<Content>): void {
    writeAtomically(this.path, JSON.stringify(content), { secret: true });
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}

/** The literal secrets that `toolcrib import` took out of a server's config, by the variable that replaced each one. */
export const importedSecrets = (repository: Repository, server: string, options?: { create: boolean }) =>
  new CredentialFile<Record<string, string>>(`imported ${cloneId(repository, options)} ${server}`);
