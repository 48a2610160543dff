import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, type ToolError, unavailable } from "../../base/errors.js";
import { boundPort } from "../../base/network/addresses.js";
import { runProcess } from "../../base/process/process.js";
import { which } from "../../base/process/which.js";
import { clip } from "../../base/text.js";
import { bubblewrapArguments } from "./bubblewrap.js";

const TIMEOUT_MS = 10_000;

export type SandboxState = { on: true; program: string } | { on: false; why: string; fix: string };

/** Runs in the sandbox. It makes a write that must succeed, then tries a write and a connection that must fail. */
const PROBE_SCRIPT = `
  const [inside, outside, port] = process.argv.slice(1), { writeFileSync } = require("fs");
  writeFileSync(inside, "");
  try { writeFileSync(outside, ""); } catch {}
  require("net").connect(Number(port), "127.0.0.1").on("connect", () => process.exit(3)).on("error", () => process.exit(0));`;

/** Runs `PROBE_SCRIPT` under bubblewrap. Returns what went wrong, or undefined if the sandbox works. */
async function runProbe(program: string, folder: string): Promise<string | undefined> {
  const [root = "", main = "", temporary = ""] = ["checkout", "main", "tmp"].map((name) => join(folder, name));
  for (const path of [root, main, temporary]) mkdirSync(path);
  const server = createServer((socket) => socket.destroy());
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(0, "127.0.0.1", resolve));
  try {
    const paths = {
      checkout: { root, gitDirs: [], stateFolder: "" },
      mainCheckout: main,
      governing: [],
      writable: [],
      temporary,
    };
    const sandboxArgs = bubblewrapArguments({ writable: true, network: false, homeSecrets: false }, paths);
    const targets = [join(root, "written"), join(main, "written"), String(boundPort(server))];
    const argv = [program, ...sandboxArgs, "--", process.execPath, "-e", PROBE_SCRIPT, ...targets];
    const { exitCode, stderr } = await runProcess(argv, {
      cwd: root,
      env: { NODE_OPTIONS: "", NODE_EXTRA_CA_CERTS: "" },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (existsSync(join(main, "written"))) return "it did not block a write";
    if (exitCode === 3) return "it did not block a connection";
    if (exitCode === 0 && existsSync(join(root, "written"))) return undefined;
    return clip(stderr.text.trim(), 200) || "it ran nothing";
  } finally {
    server.close();
  }
}

/** Tests the sandbox. It counts as on only after it has blocked a write and a connection on this machine. */
export async function probeSandbox(): Promise<SandboxState> {
  const off = (why: string, fix: string): SandboxState => ({ on: false, why, fix });
  if (process.platform !== "linux")
    return off("it needs Linux", "work in a Linux container or virtual machine that has bubblewrap");
  const program = which("bwrap", { cwd: "/" });
  const install = "install the package bubblewrap (apt install bubblewrap, dnf install bubblewrap)";
  if (!program) return off("bubblewrap is not installed", install);
  const folder = mkdtempSync(join(tmpdir(), "toolcrib-probe-"));
  const fault = await runProbe(program, folder).catch(messageOf);
  rmSync(folder, { recursive: true, force: true });
  if (!fault) return { on: true, program };
  const fix = "let bwrap create user namespaces; a container or AppArmor may forbid that";
  return off(`bubblewrap failed its probe (${fault})`, fix);
}

/** The error for a call that must run in the sandbox, on a machine where the sandbox is off. */
export const sandboxIsOff = ({ why, fix }: Extract<SandboxState, { on: false }>): ToolError =>
  unavailable(`This must run in the sandbox, which is off: ${why}.`, fix);
