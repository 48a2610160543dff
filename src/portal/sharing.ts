import { hostname } from "node:os";
import { cloneId } from "../policy/trust.js";
import type { Sharing } from "../store/postgres/sharing.js";
import { DATABASE_URL } from "../system/environment.js";
import type { Repository } from "../system/repository.js";

/** Undefined unless the user has named a database. */
export function sharingOf(repository: Repository): Sharing | undefined {
  const url = process.env[DATABASE_URL]?.trim();
  const machine = () => ({ id: cloneId(repository, { create: true }) ?? "", name: hostname() });
  return url ? { url, repository, machine } : undefined;
}
