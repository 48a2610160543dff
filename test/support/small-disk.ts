import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { BIN, run } from "./command.js";
import { connect } from "./mcp.js";
import { makeFolder, makeRepository } from "./repository.js";

const DISK_BYTES = 8 * 1024 * 1024;
/**
 * A script that counts the traces with an id. It opens the store read-only, because a writer's checkpoint would let the
 * store reuse space that it already has.
 */
const COUNT_TRACE = `
  const [, driver, file, id] = process.argv;
  const store = new (require(driver).DatabaseSync)(file, { readOnly: true });
  console.log(store.prepare("select id from traces where id = ?").all(id).length);`;
const SQLITE = createRequire(import.meta.url).resolve("@photostructure/sqlite");

/** The reason that this machine cannot mount a private tmpfs for a test, or false if it can. */
export const noSmallDisk =
  spawnSync("unshare", ["-rm", "sh", "-c", 'command -v nsenter && mount -t tmpfs tmpfs "$TEST_SCRATCH"']).status !==
    0 && "it needs unshare and nsenter, and the right to mount a tmpfs in a user namespace";

/** A repository and the user's state on a small tmpfs, which only this test's processes see. */
export async function onSmallDisk(files = {}) {
  const { root: disk } = makeFolder();
  const source = makeRepository(files);
  const script = `mount -t tmpfs -o size=${DISK_BYTES} tmpfs "$0" && cp -a "$1" "$0/app" && echo && read end`;
  const holder = spawn("unshare", ["-rm", "sh", "-c", script, disk, source.root], { stdio: ["pipe", "pipe", 2] });
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, "data");

  const root = join(disk, "app");
  const env = { XDG_STATE_HOME: join(disk, "state"), TOOLCRIB_TRUST: "1" };
  const [nsenter, ...enter] = ["nsenter", "-t", String(holder.pid), "-U", "-m", "--preserve-credentials"];
  const command = [...enter, process.execPath, BIN, "-C", root];
  const inside = (...argv) => execFileSync(nsenter, [...enter, ...argv], { encoding: "utf8", stdio: "pipe" }).trimEnd();
  const seen = `/proc/${holder.pid}/root${disk}`;
  return {
    root,
    inside,
    /** Maps a path in the repository to a path that the test's process, outside the mount namespace, can open. */
    path: (...parts) => join(seen, "app", ...parts),
    git: (...args) => inside("git", "-C", root, ...args),
    toolcrib: (...args) => run(nsenter, [...command, ...args], { env }),
    portal: () => connect(source.root, { command: [nsenter, ...command], env }),
    temporaryFiles: () => readdirSync(seen, { recursive: true }).filter((name) => /\.(tmp|lock)$/.test(name)),
    /** Waits until the portal has written its batched traces, so that they do not use the space that `fill` leaves. */
    async tracesStored(call) {
      const { traceId } = await call("trace.list");
      const store = join(root, ".git/toolcrib/store.db");
      await expect.poll(() => inside(process.execPath, "-e", COUNT_TRACE, SQLITE, store, traceId)).toBe("1");
    },
    /** Fills the disk until only `spare` bytes are free. */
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
