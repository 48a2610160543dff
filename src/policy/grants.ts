import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { writeAtomically } from "../base/files/atomic.js";
import { namesIn } from "../base/files/paths.js";
import { isObject, tryParseJson } from "../base/formats/json.js";
import { readSmallText } from "../base/formats/small-text.js";
import type { Repository } from "../base/git/repository.js";
import { newId } from "../base/hash.js";
import { userStateFolder } from "../base/state-folders.js";
import { cloneId } from "./trust.js";

/** A lasting approval. It is stored in the user's own state folder, so it applies to one user. */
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

/** How the grants begin that let the sandbox reach a host, and that let package managers reach one. */
export const REACH = "reach ";
export const DOWNLOAD_FROM = "download packages from ";

/** Stands in for a clone's id in the grants that hold in all of a person's repositories. */
const EVERYWHERE = "everywhere";

const folderOf = (id: string) => join(userStateFolder(), "grants", id);

const filesOf = (repository: Repository) =>
  [cloneId(repository) ?? [], EVERYWHERE]
    .flat()
    .flatMap((id) => namesIn(folderOf(id)).flatMap((name) => (name.endsWith(".json") ? join(folderOf(id), name) : [])));

export function listGrants(repository: Repository): Grant[] {
  const grants = filesOf(repository).flatMap((file) => {
    const stored = tryParseJson(readSmallText("", file, []) ?? "");
    if (!isObject(stored) || !Array.isArray(stored.keys) || !Array.isArray(stored.covers)) return [];
    return {
      id: basename(file, ".json"),
      covers: stored.covers.map(String),
      keys: stored.keys.map(String),
      task: stored.task ? String(stored.task) : null,
      grantedAt: String(stored.grantedAt),
    };
  });
  return grants.sort((a, b) => (a.grantedAt < b.grantedAt ? -1 : 1));
}

export function addGrant(
  repository: Repository,
  grant: Pick<Grant, "covers" | "keys" | "task">,
  { everywhere = false } = {},
): string {
  const id = newId("grant");
  writeAtomically(
    join(folderOf(everywhere ? EVERYWHERE : (cloneId(repository, { create: true }) ?? "")), `${id}.json`),
    JSON.stringify({ ...grant, grantedAt: new Date().toISOString() }),
  );
  return id;
}

export function revokeGrant(repository: Repository, id: string): boolean {
  const file = filesOf(repository).find((path) => basename(path, ".json") === id);
  if (file) rmSync(file);
  return file !== undefined;
}

/** The hosts that these lines of a grant or a request name. Download hosts count only for a package manager. */
export function hostsIn(covers: string[], withDownloads = true): string[] {
  const prefixes = withDownloads ? [REACH, DOWNLOAD_FROM] : [REACH];
  return covers.flatMap((covered) =>
    prefixes.flatMap((prefix) => (covered.startsWith(prefix) ? covered.slice(prefix.length) : [])),
  );
}

/** The hosts that standing grants let the sandbox reach in `task`. */
export const grantedHosts = (repository: Repository, task: string | null, withDownloads: boolean): string[] =>
  hostsIn(
    listGrants(repository)
      .filter((grant) => grant.task === null || grant.task === task)
      .flatMap(({ covers }) => covers),
    withDownloads,
  );
