import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startPortal } from "./client.mjs";
import { makeRepository, report } from "./measure.mjs";

const GIGABYTE = 2 ** 30;
const LINE = `${"x".repeat(63)}\n`;

async function peakOf(root, measure, tool, input, expected) {
  const portal = await startPortal(root, { TOOLCRIB_TRUST: "1" });
  const started = performance.now();
  const reply = await portal.call(tool, input);
  if (!expected.test(reply)) throw new Error(`${tool} answered ${reply.slice(0, 300)}`);
  report(measure, portal.memory("VmHWM"), "MB peak", {
    atMost: 200,
    detail: `${((performance.now() - started) / 1000).toFixed(1)} s`,
  });
  await portal.stop();
}

export default async function largeInput() {
  const root = makeRepository({ "ai-workspace.toml": '[policy]\nexecute = "allow"\n' });
  const block = LINE.repeat(2 ** 18);
  for (let size = 0; size < GIGABYTE; size += block.length) appendFileSync(join(root, "large.txt"), block);
  const page = { path: "large.txt", offset: 9_000_000, limit: 100 };
  await peakOf(root, "a page of a 1 GiB file", "fs.read", page, /"totalLines":16777216.*\n9000000\tx/);
  await peakOf(
    root,
    "a command that prints 1 GiB",
    "shell.run",
    { command: "cat large.txt" },
    /"totalBytes":10737\d{5}/,
  );
  rmSync(join(root, "large.txt"));
  const flood = `yes 界界界 | head -c ${GIGABYTE}`;
  const command = `${flood}; ${flood} >&2`;
  await peakOf(root, "1 GiB of non-ASCII on stdout, and on stderr too", "shell.run", { command }, /"stderrArtifactId"/);
}
