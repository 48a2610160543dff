import { randomInt } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, ToolError } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { userStateFolder } from "../../base/state-folders.js";
import type { TaskServices } from "../services.js";

/** Above the ports that programs use by default, and below those that systems assign to outgoing connections. */
const RANGE = [20_000, 32_768] as const;
const MAX_TRIES = 200;

/**
 * This folder has a file for each claimed port, with the path of the holder's folder. All the user's repositories share
 * it.
 */
const claims = () => join(userStateFolder(), "ports");

export const heldPorts = (folder: string): number[] =>
  (readSmallText(folder, "ports", [])?.match(/\d+/g) ?? []).map(Number);

function claim(port: number, folder: string): boolean {
  const holder = readSmallText(claims(), String(port), []);
  // If the holder's folder is gone, drop the stale claim. Do not take the port in this attempt, or two processes could
  // both take it over.
  if (holder && !existsSync(holder)) rmSync(join(claims(), String(port)), { force: true });
  if (holder) return false;
  try {
    writeFileSync(join(claims(), String(port)), folder, { flag: "wx" });
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}

/** The ports of the workplace whose state is in `folder`. Claims free ports until it has at least `count`. */
export async function holdPorts({ locks }: TaskServices, folder: string, count: number): Promise<number[]> {
  const held = heldPorts(folder);
  if (held.length >= count) return held;
  const { isFree } = await import("../../base/network/loopback.js");
  return locks.hold("ports", async () => {
    const ports = heldPorts(folder);
    for (const path of [folder, claims()]) mkdirSync(path, { recursive: true, mode: 0o700 });
    for (let tries = 0; ports.length < count && tries < MAX_TRIES; tries++) {
      const port = randomInt(...RANGE);
      if ((await isFree(port)) && claim(port, folder)) ports.push(port);
    }
    writeAtomically(join(folder, "ports"), ports.join(" "));
    if (ports.length >= count) return ports;
    throw new ToolError("UNAVAILABLE", `No free port could be found on 127.0.0.1, from ${RANGE[0]} up.`, {
      next: "Ask the user to let toolcrib listen there, or to set [tasks] ports = 0.",
    });
  });
}

export function releasePorts(folder: string): void {
  for (const port of heldPorts(folder).map(String))
    if (readSmallText(claims(), port, []) === folder) rmSync(join(claims(), port), { force: true });
}
