import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../base/files/atomic.js";
import { namesIn } from "../base/files/paths.js";
import { isObject, tryParseJson } from "../base/formats/json.js";
import { readSmallText } from "../base/formats/small-text.js";
import type { Repository } from "../base/git/repository.js";
import { newId } from "../base/hash.js";
import { userStateFolder } from "../base/state-folders.js";
import { cloneId } from "./trust.js";

/** A lasting approval. It is stored in the user's own state folder, so it applies to one user and one clone. */
export interface Grant {
  id: string;
  /** What the grant allows, in words for a person. */
  covers: string[];
  /**
   * Hashes of the keys of the rulings that the grant allows. They are hashed because a command may contain a secret.
   */
  keys: string[];
  /** The task that the grant is limited to, or null if it applies everywhere in the clone. */
  task: string | null;
  grantedAt: string;
}

const folderOf = (id: string | undefined) => (id ? join(userStateFolder(), "grants", id) : undefined);

export function listGrants(repository: Repository): Grant[] {
  const folder = folderOf(cloneId(repository));
  const files = folder ? namesIn(folder).filter((file) => file.endsWith(".json")) : [];
  const grants = files.flatMap((file) => {
    const stored = tryParseJson(readSmallText(folder ?? "", file, []) ?? "");
    if (!isObject(stored) || !Array.isArray(stored.keys) || !Array.isArray(stored.covers)) return [];
    return {
      id: file.slice(0, -".json".length),
      covers: stored.covers.map(String),
      keys: stored.keys.map(String),
      task: stored.task ? String(stored.task) : null,
      grantedAt: String(stored.grantedAt),
    };
  });
  return grants.sort((a, b) => (a.grantedAt < b.grantedAt ? -1 : 1));
}

export function addGrant(repository: Repository, grant: Pick<Grant, "covers" | "keys" | "task">): string {
  const id = newId("grant");
  writeAtomically(
    join(folderOf(cloneId(repository, { create: true })) ?? "", `${id}.json`),
    JSON.stringify({ ...grant, grantedAt: new Date().toISOString() }),
  );
  return id;
}

export function revokeGrant(repository: Repository, id: string): boolean {
  const known = listGrants(repository).some((grant) => grant.id === id);
  if (known) rmSync(join(folderOf(cloneId(repository)) ?? "", `${id}.json`));
  return known;
}
