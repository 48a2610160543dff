import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const withoutEnding = (path: string) => path.replace(/(\/?\.git)?\/*$/i, "");

/**
 * Normalizes a remote's address, so that ssh or https, with or without a user, a port or `.git`, give the same name.
 */
export function nameOfRemote(address: string, from: string): string {
  const [, host, path = ""] =
    /^(?!file:)[a-z+]+:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?\/*([^?#]*)/i.exec(address) ??
    /^(?!file:)(?:[^/@]*@)?([^/:\\]{2,}):\/*(.*)/i.exec(address) ??
    [];
  if (host) return `${host}/${withoutEnding(path)}`.toLowerCase();
  const folder = resolve(from, /^file:/i.test(address) ? fileURLToPath(address) : address);
  return withoutEnding(existsSync(folder) ? realpathSync(folder) : folder);
}
