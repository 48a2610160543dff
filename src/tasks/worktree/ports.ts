import { randomInt } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, ToolError } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import { userStateFolder } from "../../base/state-folders.js";
import type { TaskServices } from "../services.js";

/** Above the ports that programs choose for themselves, and below those that systems give to outgoing connections. */
const RANGE = [20_000, 32_768] as const;
const MAX_TRIES = 200;

/** One file for each port that is held, naming the holder's folder. They are the user's, so all repositories take turns. */
const claims = () => join(userStateFolder(), "ports");

export const heldPorts = (folder: string): number[] =>
  (readTypedFile(folder, "ports", [])?.match(/\d+/g) ?? []).map(Number);

function claim(port: number, folder: string): boolean {
  const holder = readTypedFile(claims(), String(port), []);
  // Its repository has been deleted. This try is not given the port, so that two cannot both take it over.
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

/** The ports of the workplace with that folder: at least `count`, each free when it was taken. */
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
    if (readTypedFile(claims(), port, []) === folder) rmSync(join(claims(), port), { force: true });
}
