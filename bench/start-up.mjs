import { setTimeout as sleep } from "node:timers/promises";
import { startPortal, timeHandshake } from "./client.mjs";
import { makeRepository, measureInTurns, report, timeNode } from "./measure.mjs";

export default async function startUp() {
  const root = makeRepository({ "README.md": "# Hello\n" });
  const { node, portal } = await measureInTurns(
    { node: async () => (await timeNode(["-e", "0"], root)).ms, portal: () => timeHandshake(root) },
    41,
  );
  report("spawn to tools/list", portal / node, "x node -e 0", {
    atMost: 1.8,
    detail: `${portal.toFixed(1)} ms, ${node.toFixed(1)} ms`,
  });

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
