import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startPortal } from "./client.mjs";
import { BIN, CLEAN_ENV, makeCommittedRepository, measureInTurns, report, sourceFiles, timed } from "./measure.mjs";

const SETTINGS = { "ai-workspace.toml": '[policy]\nexecute = "allow"\n[sandbox]\nmode = "off"\n' };

async function portalIn(files) {
  const { root, git } = makeCommittedRepository({ ...files, ...SETTINGS });
  execFileSync(process.execPath, [BIN, "trust"], { cwd: root, env: CLEAN_ENV, stdio: "ignore" });
  // Git reads a file again if it is as new as the index. Avoid that, so that the bare `git status` is at its fastest.
  await sleep(2100);
  git("status");
  return { root, git, portal: await startPortal(root) };
}

/** A command that may write is scanned before and after. One that only reads is not, so the difference is two scans. */
async function scans(count) {
  const { git, portal } = await portalIn(sourceFiles(count));
  const run = (command) => timed(() => portal.call("shell.run", { command }), '"exitCode":0');
  const first = await run("echo x >> notes")();
  const { write, read, status } = await measureInTurns(
    { write: run("echo x >> notes"), read: run("echo x"), status: timed(() => `${git("status", "--short")}`, "notes") },
    31,
  );
  await portal.stop();
  const scan = (write - read) / 2;
  report(`each of a command's two scans, ${count} files`, scan / status, "x git status", {
    atMost: 1.5,
    detail: `${scan.toFixed(1)} ms, ${status.toFixed(1)} ms`,
  });
  report("  the first command in that checkout", first / status, "x git status", { detail: `${first.toFixed(0)} ms` });
}

async function size() {
  const lines = Array.from({ length: 2000 }, (_, line) => `export const value${line} = compute("line ${line}");\n`);
  const { root, portal } = await portalIn({ "a.ts": lines.join("") });
  for (let edit = 0; edit < 1000; edit++) {
    const line = (edit * 7) % lines.length;
    await portal.call("fs.edit", { path: "a.ts", old: `"line ${line}"`, new: `"edit ${edit}"` });
  }
  const folder = join(root, ".git/toolcrib/checkpoints");
  const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  await portal.stop();
  report("1,000 checkpoints of one-line edits to 2,000 lines", bytes / 1e6, "MB", { atMost: 20 });
}

export default async function checkpoints() {
  await scans(5000);
  await scans(50_000);
  await size();
}
