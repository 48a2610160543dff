import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { installPeers } from "./peers/install.mjs";

const COMPARE = [process.execPath, fileURLToPath(new URL("peers/compare.mjs", import.meta.url))];
/** mcp-hub listens on every interface without a password, so it runs only in a network namespace with just loopback. */
const ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

export default async function peers() {
  installPeers();
  const canIsolate = spawnSync(ISOLATED[0], [...ISOLATED.slice(1), "true"]).status === 0;
  if (!canIsolate) console.log("mcp-hub is left out: it needs a network namespace, from unshare and ip.");
  const [program, ...args] = canIsolate ? [...ISOLATED, ...COMPARE, "isolated"] : COMPARE;
  if (spawnSync(program, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
