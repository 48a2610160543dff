import { once } from "node:events";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { withTempFolder } from "../../base/files/temp-folder.js";
import { boundPort } from "../../base/network/addresses.js";
import { runProcess } from "../../base/process/process.js";
import { clip } from "../../base/text.js";
import { BACKENDS, backendName } from "./backends/backends.js";
import { launchFrom } from "./launch.js";
import type { BackendChoice, SandboxSpec } from "./spec.js";
import type { SandboxState } from "./state.js";

const TIMEOUT_MS = 20_000;

/**
 * Runs in the sandbox. Ordinary work must succeed: starting a shell, and writing the checkout and the temporary folder.
 * Then it tries a write and a connection that must fail.
 */
const PROBE_SCRIPT = `
  const [outside, port] = process.argv.slice(1);
  require("child_process").execSync(': > "$TMPDIR/written" && : > written');
  try { require("fs").writeFileSync(outside, ""); } catch {}
  require("net").connect(Number(port), "127.0.0.1").on("connect", () => process.exit(3)).on("error", () => process.exit(0));`;

/** Runs `PROBE_SCRIPT` in the sandbox. Returns what went wrong, or undefined if the sandbox works. */
async function runProbe(backend: BackendChoice, folder: string): Promise<string | undefined> {
  const [root = "", mainCheckout = "", temporary = "", cache = ""] = ["checkout", "main", "tmp", "cache"].map((name) =>
    join(folder, name),
  );
  for (const path of [root, mainCheckout, temporary]) mkdirSync(path);
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const spec: SandboxSpec = {
    backend,
    confinement: { writable: true, network: "none", hosts: [], packageManagers: [] },
    checkout: { root, gitDirs: [], stateFolder: "" },
    mainCheckout,
    isTrusted: false,
    governing: [],
    writable: [],
    readable: [],
    variables: { allowed: [], secret: [] },
    temporary,
    cache,
    ports: [],
  };
  const outside = join(mainCheckout, "written");
  const { exitCode, stderr } = await runProcess(
    [process.execPath, "-e", PROBE_SCRIPT, outside, String(boundPort(server))],
    {
      cwd: root,
      env: { NODE_OPTIONS: "", NODE_EXTRA_CA_CERTS: "" },
      launch: launchFrom(spec),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    },
  ).finally(() => server.close());
  if (existsSync(outside)) return "it did not block a write";
  if (exitCode === 3) return "it did not block a connection";
  if (exitCode === 0 && existsSync(join(root, "written"))) return undefined;
  return clip(stderr.text.trim(), 200) || "it ran nothing";
}

/** Tests the sandbox. It counts as on only after it has let ordinary work through, and blocked a write and a connection. */
export async function probeSandbox(): Promise<SandboxState> {
  const name = backendName();
  if (!name)
    return { on: false, why: "it needs Linux or macOS", fix: "work in WSL 2 or a Linux container that has bubblewrap" };
  const { find, fix } = await BACKENDS[name]();
  const found = find();
  if (!("program" in found)) return { on: false, ...found };
  const backend = { name, ...found };
  const fault = await withTempFolder("probe", (folder) => runProbe(backend, realpathSync(folder))).catch(messageOf);
  return fault ? { on: false, why: `${name} failed its probe (${fault})`, fix } : { on: true, backend };
}
