// Runs one command under Anthropic's sandbox-runtime, which is the sandbox on macOS.

import { spawn } from "node:child_process";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { ripgrepPath } from "../../base/files/reading/ripgrep.js";
import { exitCodeOf } from "../../base/process/exit-code.js";
import { showCommand } from "../../base/process/process.js";
import type { RuntimeJob } from "../../policy/sandbox/backends/sandbox-runtime.js";

// The portal wrote this JSON, so the cast is safe.
const { filesystem, network, argv, env } = JSON.parse(process.argv[2] ?? "") as RuntimeJob;

/** The variables as words for the shell. Port 0 stands for the proxy's port, which only the sandbox knows. */
const assignments = Object.entries(env).map(([name, value]) =>
  showCommand([`${name}=${value}`])
    .replace(/^[^'].*/, "'$&'")
    .replace(/(?<=127\.0\.0\.1:|proxyPort=)0\b/g, () => `'"\${HTTP_PROXY##*:}"'`),
);

await SandboxManager.initialize({
  filesystem,
  ripgrep: { command: ripgrepPath("/") },
  network: {
    // The cast is needed because the library leaves the network open only if this required list is absent.
    allowedDomains: (network && []) as string[],
    deniedDomains: [],
    httpProxyPort: network?.proxyPort,
    socksProxyPort: network?.proxyPort,
    allowLocalBinding: network?.servesLocally,
    allowUnixSockets: network?.sockets,
    // On Linux the library cannot allow single sockets. There, one that is hidden cannot be reached anyway.
    allowAllUnixSockets: process.platform === "linux",
  },
});
const command = await SandboxManager.wrapWithSandbox(`exec env ${assignments.join(" ")} ${showCommand(argv)}`);

// The whole process group gets this signal. Wait for the command, in order to clean up after it.
process.on("SIGTERM", () => {});
spawn("/bin/sh", ["-c", command], { stdio: [0, 1, 2, 3] }).on("exit", async (code, signal) => {
  SandboxManager.cleanupAfterCommand();
  await SandboxManager.reset();
  process.exit(exitCodeOf(code, signal));
});
