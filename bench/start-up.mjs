import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startPortal, timeHandshake } from "./client.mjs";
import { CI_TOOLS, makeRepository, measureInTurns, report, timeProgram } from "./measure.mjs";

async function reportHandshake(label, program, root) {
  const { node, portal } = await measureInTurns(
    {
      node: async () => (await timeProgram(program, ["-e", "0"], root)).ms,
      portal: () => timeHandshake(root, program),
    },
    41,
  );
  report(label, portal / node, "x node -e 0", {
    atMost: 1.8,
    detail: `${portal.toFixed(1)} ms, ${node.toFixed(1)} ms`,
  });
}

export default async function startUp() {
  const root = makeRepository({ "README.md": "# Hello\n" });
  await reportHandshake("spawn to tools/list", process.execPath, root);
  // The build's code cache does not serve these.
  for (const major of [22, 24, 26]) {
    const program = join(CI_TOOLS, `interop/node${major}/node_modules/node/bin/node`);
    if (existsSync(program)) await reportHandshake(`the same build on Node ${major}`, program, root);
    else console.log(`Skipped: Node ${major}, which .ci/interop-tools installs.`);
  }

  const idle = await startPortal(root);
  report("tools/list reply", idle.listBytes, "bytes", { atMost: 2000 });
  await sleep(1000);
  report("idle memory", idle.memory(), "MB", { atMost: 64 });
  report("steering", Buffer.byteLength(await idle.steering()), "bytes", { atMost: 8000 });
  await idle.call("fs.read", { path: "README.md" });
  await idle.call("fs.edit", { path: "README.md", old: "Hello", new: "Hi" });
  await sleep(1000);
  report("memory after steering, a read and an edit", idle.memory(), "MB");
  await idle.stop();
}
