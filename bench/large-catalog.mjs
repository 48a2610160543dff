import { setTimeout as sleep } from "node:timers/promises";
import { startPortal, timeHandshake } from "./client.mjs";
import { makeRepository, measureInTurns, median, report } from "./measure.mjs";
import { NOUNS, pick, toolFiles, VERBS } from "./samples.mjs";

const SIZES = [1000, 10_000];
const TRUSTED = { TOOLCRIB_TRUST: "1" };

async function timed(action) {
  const started = performance.now();
  const value = await action();
  return [performance.now() - started, value];
}

async function measure(size, root) {
  const first = await startPortal(root, TRUSTED);
  const [coldMs] = await timed(first.steering);
  await first.stop();

  const portal = await startPortal(root, TRUSTED);
  const [warmMs, steering] = await timed(portal.steering);
  const times = [];
  for (let round = 0; round < 600; round++) {
    const query = `${pick(VERBS, round + 5)} the ${pick(NOUNS, round)} for this ${pick(NOUNS, round * 13)}`;
    const [ms, reply] = await timed(() => portal.call("tools.search", { query }));
    if (!reply.includes('"name":"service')) throw new Error(`tools.search answered ${reply}`);
    times.push(ms);
  }
  await sleep(1000);
  report(`${size} tools: tools.search p50, over MCP`, median(times.slice(100)), "ms", {
    atMost: 2,
    detail: `the first takes ${times[0].toFixed(0)} ms`,
  });
  report(`${size} tools: steering`, Buffer.byteLength(steering), "bytes", {
    atMost: 8000,
    detail: `${warmMs.toFixed(0)} ms; ${coldMs.toFixed(0)} ms before any file is cached`,
  });
  report(`${size} tools: memory after 600 searches`, portal.memory(), "MB");
  await portal.stop();
}

export default async function largeCatalog() {
  const roots = [0, ...SIZES].map((size) => [size, makeRepository(toolFiles(size))]);
  for (const [size, root] of roots.slice(1)) await measure(size, root);
  const times = await measureInTurns(
    Object.fromEntries(roots.map(([size, root]) => [size, () => timeHandshake(root)])),
    41,
  );
  // The target allows 10%, because two runs of the same thing differ by a few per cent.
  for (const size of SIZES) report(`${size} tools: handshake`, times[size] / times[0], "x with none", { atMost: 1.1 });
}
