import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { readProc } from "../../src/base/network/listening.js";
import { which } from "../../src/base/process/which.js";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = `${PROJECT}dist/toolcrib.cjs`;

export async function run(program, args, { cwd = PROJECT, env = {}, stdin = "" } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  child.stdin.on("error", () => {}).end(stdin);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

export const toolcrib = (cwd, args, options = {}) => run(process.execPath, [BIN, ...args], { cwd, ...options });

export const isInstalled = (program) => which(program, { cwd: PROJECT }) !== undefined;

/** A process's state and its parent's id. Both are undefined if it does not exist. A small Linux image has no `ps`. */
function statusOf(pid) {
  const id = String(pid).trim();
  const line =
    process.platform === "linux"
      ? readProc(`${id}/stat`).replace(/^.*\) /s, "")
      : spawnSync("ps", ["-o", "stat=,ppid=", "-p", id], { encoding: "utf8" }).stdout;
  const [state, parent] = line.match(/\S+/g) ?? [];
  return { state, parent };
}

/** Whether a process is alive. A zombie, which has exited but has not been reaped, counts as not running. */
export const isRunning = (pid) => /^[^Z]/.test(statusOf(pid).state ?? "");

export const parentOf = (pid) => Number(statusOf(pid).parent);
