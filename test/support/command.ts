import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = `${PROJECT}dist/toolcrib.cjs`;

export async function run(program, args, { cwd = PROJECT, env = {}, stdin = "" } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  child.stdin.on("error", () => {}).end(stdin);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

export const toolcrib = (cwd, args, options = {}) => run(process.execPath, [BIN, ...args], { cwd, ...options });

/** Whether a process is alive. A zombie, which has exited but has not been reaped, counts as not running. */
export function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid).trim()], { encoding: "utf8" }).includes("Z");
  } catch (error) {
    if (error.status === 1) return false;
    throw error;
  }
}
