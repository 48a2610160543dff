// Compares toolcrib with other MCP gateways. ../peers.mjs runs this, in its own network namespace if possible.
import { setTimeout as sleep } from "node:timers/promises";
import { measureInTurns, median, report, timed } from "../measure.mjs";
import { direct, fastMcp, mcpHub, slopMcp, toolcrib } from "./gateways.mjs";

const IN_FLIGHT = 32;
const ROUND_MS = 100;
const PAUSE_MS = 20;
const WARM_UP_MS = 5000;
const SETTLE_MS = 20_000;
const ROUNDS = 30;
const CHANGE = "toolcrib, recording a change";
const PEERS = { "slop-mcp": slopMcp, FastMCP: fastMcp, ...(process.argv[2] === "isolated" && { "mcp-hub": mcpHub }) };

let sent = 0;
function echo(gateway) {
  const message = `hello ${++sent}.`;
  return timed(() => gateway.echo(message), message)();
}

/** Calls the gateway from `workers` concurrent loops while `goesOn` returns true. Returns each call's duration. */
async function keepCalling(gateway, workers, goesOn) {
  const times = [];
  const work = async () => {
    while (goesOn(times.length)) times.push(await echo(gateway));
  };
  await Promise.all(Array.from({ length: workers }, work));
  return times;
}

async function round(gateway, workers) {
  const started = performance.now();
  const times = await keepCalling(gateway, workers, () => performance.now() - started < ROUND_MS);
  return workers === 1 ? median(times) : (performance.now() - started) / times.length;
}

const gateways = {};
for (const [name, start] of Object.entries({ direct, toolcrib, [CHANGE]: () => toolcrib("up.shout"), ...PEERS })) {
  gateways[name] = await start();
  // A gateway may list its own tools before its upstream is ready.
  await echo(gateways[name]).catch(() => sleep(2000).then(() => echo(gateways[name])));
}
const each = (measure) =>
  Object.fromEntries(Object.entries(gateways).map(([name, gateway]) => [name, () => measure(gateway)]));

// Wait for V8 to release the memory that the last gateway used while starting.
await sleep(SETTLE_MS);
const idle = await measureInTurns(
  each((gateway) => gateway.memory()),
  1,
);
for (const name of ["toolcrib", ...Object.keys(PEERS)])
  report(`memory after one call: ${name}`, idle[name], "MB", {
    atMost: name === "toolcrib" && idle["mcp-hub"] ? Math.floor(idle["mcp-hub"]) : undefined,
  });

// V8 optimises the Node gateways while they run, so every gateway gets the same warm-up time.
for (const gateway of Object.values(gateways)) {
  const started = performance.now();
  await keepCalling(gateway, 4, () => performance.now() - started < WARM_UP_MS);
}

for (const [measure, workers, show] of [
  ["echo p50", 1, (ms) => `${ms.toFixed(3)} ms`],
  [`time per echo, ${IN_FLIGHT} in flight`, IN_FLIGHT, (ms) => `${Math.round(1000 / ms)} calls/s`],
]) {
  const times = await measureInTurns(
    each((gateway) => round(gateway, workers)),
    ROUNDS,
  );
  for (const [name, ms] of Object.entries(times))
    report(`${measure}: ${name}`, ms / times.direct, "x direct", { detail: show(ms) });
  report(
    `${measure}: against the best peer`,
    times.toolcrib / Math.min(...Object.keys(PEERS).map((name) => times[name])),
    "x",
    { atMost: 1 },
  );
}
// A real agent pauses between calls. After a pause the CPU caches are cold, and a gateway must check its files again.
const paused = await measureInTurns(
  each((gateway) => sleep(PAUSE_MS).then(() => echo(gateway))),
  101,
);
for (const [name, ms] of Object.entries(paused))
  report(`echo p50, after a pause: ${name}`, ms / paused.direct, "x direct", { detail: `${ms.toFixed(3)} ms` });
await Promise.all(Object.values(gateways).map((gateway) => gateway.stop()));

const portal = await toolcrib();
const sizes = [];
for (let part = 0; part < 10; part++) {
  await keepCalling(portal, 4, (count) => count < 10_000);
  sizes.push(portal.memory());
}
report("memory at 100,000 calls", sizes.at(-1) / sizes[1], "x at 20,000", {
  atMost: 1.1,
  detail: `${sizes.map(Math.round).join(" ")} MB`,
});
await portal.stop();
