import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { startPortal, timeHandshake } from "./client.mjs";
import { BIN, CI_TOOLS, CLEAN_ENV, makeRepository, measureInTurns, report } from "./measure.mjs";

const DOCUMENT = join(CI_TOOLS, "schemas/api.github.com.json");
const TRUSTED = { TOOLCRIB_TRUST: "1" };
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))';

function recordedRepository(sources) {
  const root = makeRepository({ ".toolcrib/manifests/manifest.config.json": JSON.stringify({ sources }) });
  const started = performance.now();
  const options = { cwd: root, env: { ...CLEAN_ENV, ...TRUSTED }, encoding: "utf8" };
  const output = execFileSync(process.execPath, ["--import", PRINT_PEAK, BIN, "manifest"], options);
  return { root, output, seconds: (performance.now() - started) / 1000 };
}

async function firstSteering(root) {
  const portal = await startPortal(root, TRUSTED);
  const started = performance.now();
  const bytes = Buffer.byteLength(await portal.steering());
  const ms = performance.now() - started;
  await portal.stop();
  return { ms, bytes };
}

export default async function openapi() {
  if (!existsSync(DOCUMENT)) return console.log("Skipped: GitHub's document is missing. .ci/run downloads it.");
  const plain = recordedRepository([{ kind: "builtin" }]);
  const mounted = recordedRepository([{ kind: "builtin" }, { kind: "openapi", name: "gh", spec: DOCUMENT }]);
  const megabytes = statSync(join(mounted.root, ".toolcrib/manifests/tool.manifest.json")).size / 1e6;
  const detail = `${/\d+ operations/.exec(mounted.output)[0]}, in a manifest of ${megabytes.toFixed(1)} MB`;
  report("manifest with GitHub's document", mounted.seconds, "s", { atMost: 10, detail });
  report("its peak memory", (Number(/peak (\d+)/.exec(mounted.output)[1]) * 1024) / 1e6, "MB", { atMost: 1000 });

  const compare = (measure, rounds) =>
    measureInTurns({ without: () => measure(plain.root), with: () => measure(mounted.root) }, rounds);
  const handshake = await compare(timeHandshake, 41);
  report("handshake", handshake.with / handshake.without, "x without it", { atMost: 1.1 });
  const steering = await compare(async (root) => (await firstSteering(root)).ms, 15);
  report("first steering", steering.with / steering.without, "x without it", {
    detail: `${steering.with.toFixed(0)} ms`,
  });
  const added = (await firstSteering(mounted.root)).bytes - (await firstSteering(plain.root)).bytes;
  report("steering grows by", added, "bytes", { atMost: 20 });
}
