import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSmallText } from "../../base/formats/small-text.js";

/** An older note may be about a version of the host that is gone. */
const RECENT_MS = 7 * 24 * 3_600_000;

const folderOf = (stateFolder: string) => join(stateFolder, "unknown-hook-input");

/** Notes for `doctor` that a host has sent something which toolcrib does not know. The input itself may hold secrets. */
export function noteUnknownInput(stateFolder: string, host: string, what: string): void {
  mkdirSync(folderOf(stateFolder), { recursive: true, mode: 0o700 });
  writeFileSync(join(folderOf(stateFolder), host), what.slice(0, 200));
}

export function recentUnknownInput(stateFolder: string, host: string): string | undefined {
  const notedAt = statSync(join(folderOf(stateFolder), host), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - notedAt < RECENT_MS ? readSmallText(folderOf(stateFolder), host, []) : undefined;
}
