import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { BIN, run } from "./command.js";
import { connect } from "./mcp.js";
import { makeFolder, makeRepository } from "./repository.js";

const DISK_BYTES = 8 * 1024 * 1024;

/** Why a test cannot have a disk of its own here, if it cannot. */
export const noSmallDisk =
  spawnSync("unshare", ["-rm", "sh", "-c", 'command -v nsenter && mount -t tmpfs tmpfs "$TEST_SCRATCH"']).status !==
    0 && "it needs unshare and nsenter, and the right to mount a tmpfs in a user namespace";

/** A repository and the user's state on a small tmpfs, which only this test's processes see. */
export async function onSmallDisk(files = {}) {
  const [{ root: disk }, source] = [makeFolder(), makeRepository(files)];
  const script = `mount -t tmpfs -o size=${DISK_BYTES} tmpfs "$0" && cp -a "$1" "$0/app" && echo && read end`;
  const holder = spawn("unshare", ["-rm", "sh", "-c", script, disk, source.root], { stdio: ["pipe", "pipe", 2] });
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, "data");

  const [root, env] = [join(disk, "app"), { XDG_STATE_HOME: join(disk, "state"), TOOLCRIB_TRUST: "1" }];
  const [nsenter, ...enter] = ["nsenter", "-t", String(holder.pid), "-U", "-m", "--preserve-credentials"];
  const command = [...enter, process.execPath, BIN, "-C", root];
  const inside = (...argv) => execFileSync(nsenter, [...enter, ...argv], { encoding: "utf8", stdio: "pipe" }).trimEnd();
  const seen = `/proc/${holder.pid}/root${disk}`;
  return {
    root,
    inside,
    /** A path in the repository, as the test's own process reaches it. */
    path: (...parts) => join(seen, "app", ...parts),
    git: (...args) => inside("git", "-C", root, ...args),
    toolcrib: (...args) => run(nsenter, [...command, ...args], { env }),
    portal: () => connect(source.root, { command: [nsenter, ...command], env }),
    temporaryFiles: () => readdirSync(seen, { recursive: true }).filter((name) => /\.(tmp|lock)$/.test(name)),
    /** Leaves only that many bytes free. */
    fill(spare = 0) {
      const { blocks, bavail, bsize } = statfsSync(seen);
      if (blocks * bsize !== DISK_BYTES) throw new Error("This is not the test's own disk.");
      const filler = openSync(join(seen, "filler"), "a");
      writeFileSync(filler, Buffer.alloc(Math.max(0, bavail * bsize - spare)));
      closeSync(filler);
    },
    free: () => rmSync(join(seen, "filler")),
  };
}
