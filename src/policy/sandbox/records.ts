// The files in which a sandbox notes what other processes must know: what it has refused, and which ports lead into it.

import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { readSmallText } from "../../base/formats/small-text.js";

/** The names of those files in a background process's folder. */
export const BLOCKED_FILE = "blocked";
const PORTS_FILE = "ports";

const MAX_BLOCKED = 20;

/** The ports of this machine that lead to a background process in the sandbox, each with its port in there. */
export const servedPortsIn = (folder: string): [outside: number, inside: number][] =>
  [...(readSmallText(folder, PORTS_FILE, []) ?? "").matchAll(/(\d+):(\d+)/g)].map(([, outside, inside]) => [
    Number(outside),
    Number(inside),
  ]);

export function noteServedPorts(folder: string, ports: [outside: number, inside: number][]): void {
  const list = ports.map((pair) => pair.join(":")).join(" ");
  if (existsSync(folder) && list !== (readSmallText(folder, PORTS_FILE, []) ?? ""))
    writeAtomically(join(folder, PORTS_FILE), list);
}

export const blockedIn = (file: string): string[] => [...new Set(readSmallText("", file, [])?.match(/.+/g))];

export function noteBlocked(file: string | undefined, blocked: string[]): void {
  if (!file || blocked.length === 0) return;
  const known = blockedIn(file);
  const added = blocked.filter((each) => !known.includes(each)).slice(0, Math.max(0, MAX_BLOCKED - known.length));
  try {
    appendFileSync(file, added.map((each) => `${each}\n`).join(""));
  } catch {
    // The call's portal has gone, so nobody would read it.
  }
}
