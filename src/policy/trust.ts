import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../base/files/atomic.js";
import { fileFingerprint, readSmallText } from "../base/formats/small-text.js";
import type { Repository } from "../base/git/repository.js";
import { randomHex, sha256 } from "../base/hash.js";
import { stateFolder, userStateFolder } from "../base/state-folders.js";

export const HOW_TO_TRUST = "Ask the user to look the repository over, and then run `toolcrib trust` in it.";

export const NOT_TRUSTED = { message: "this repository is not trusted", next: HOW_TO_TRUST };

const CLONE_ID_FILE = "clone-id";

/**
 * An id for this clone at this path. It is derived from a random value stored in the state folder, inside `.git`, so no
 * clone or archive of the repository can carry the same id.
 */
export function cloneId(repository: Repository, { create = false } = {}): string | undefined {
  const folder = stateFolder(repository);
  if (create && !readSmallText(folder, CLONE_ID_FILE, [])) writeAtomically(join(folder, CLONE_ID_FILE), randomHex());
  const mark = readSmallText(folder, CLONE_ID_FILE, []);
  return mark ? sha256(`${mark} ${folder}`).slice(0, 32) : undefined;
}

const trustFileOf = (id: string | undefined) => id && join(userStateFolder(), "trusted", id);

/** Returns a fast `isTrusted` for repeated use. It reads the clone's id again only if the id file has changed. */
export function watchTrust(repository: Repository): () => boolean {
  const mark = join(stateFolder(repository), CLONE_ID_FILE);
  let last: { fingerprint: string; trustFile: string | undefined } | undefined;
  return () => {
    if (process.env.TOOLCRIB_TRUST === "1") return true;
    const fingerprint = fileFingerprint(mark);
    if (last?.fingerprint !== fingerprint) last = { fingerprint, trustFile: trustFileOf(cloneId(repository)) };
    return last.trustFile !== undefined && existsSync(last.trustFile);
  };
}

/**
 * Whether the user has allowed this repository's own tools and settings to take effect. The answer is stored outside
 * the repository.
 */
export const isTrusted = (repository: Repository): boolean => watchTrust(repository)();

export function setTrust(repository: Repository, trusted: boolean): void {
  const trustFile = trustFileOf(cloneId(repository, { create: true })) ?? "";
  if (trusted) writeAtomically(trustFile, `${repository.main}\n`);
  else rmSync(trustFile, { force: true });
}
