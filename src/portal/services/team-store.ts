import { hostname } from "node:os";
import { join } from "node:path";
import { unescape as decode } from "node:querystring";
import { type Problem, readSmallText } from "../../base/formats/small-text.js";
import type { Repository } from "../../base/git/repository.js";
import { DATABASE_URL } from "../../base/process/environment.js";
import { stateFolder } from "../../base/state-folders.js";
import { MIN_SECRET_LENGTH } from "../../policy/secrets/secrets.js";
import { cloneId } from "../../policy/trust.js";
import { DATABASE_MARKER, type SharedStoreConfig } from "../../store/postgres/sharing.js";

/** How to reach the team's PostgreSQL store. Undefined unless the user has set the database URL. */
export function sharingOf(repository: Repository): SharedStoreConfig | undefined {
  const url = process.env[DATABASE_URL]?.trim();
  const machine = () => ({ id: cloneId(repository, { create: true }) ?? "", name: hostname() });
  return url ? { url, repository, machine } : undefined;
}

/** The password in the database URL, both percent-encoded and decoded. One that equals the user name is no secret. */
export function databaseSecrets(): string[] {
  const url = URL.parse(process.env[DATABASE_URL]?.trim() ?? "");
  const written = [url?.password ?? "", url?.searchParams.get("password") ?? ""];
  return [...written, ...written.map((text) => decode(text))].filter(
    (password) => password.length >= MIN_SECRET_LENGTH && password !== url?.username,
  );
}

/**
 * Warns if this clone has used a team database but its URL is not set, as when a host does not pass the variable on.
 * The portal would otherwise use a local store without anybody noticing.
 */
export function forgottenDatabase(repository: Repository): Problem[] {
  const folder = stateFolder(repository);
  const database = !sharingOf(repository) && readSmallText(folder, DATABASE_MARKER, [])?.trim();
  if (!database) return [];
  const message = `It is not set here, so the team's tasks and approvals in ${database} are not seen.`;
  const fix = `Set it, run toolcrib init, and restart the host. To work alone again, delete ${join(folder, DATABASE_MARKER)}.`;
  return [{ severity: "warning", file: DATABASE_URL, message, fix }];
}
