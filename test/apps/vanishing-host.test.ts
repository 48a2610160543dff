import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { BIN, isRunning } from "../support/command.js";
import { openRepository } from "../support/workspace.js";

const line = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
const OPENING = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "host", version: "1" } };

/** Starts the portal, passes lines on to it, and does as it is told with the portal's pipes. */
const HOST = `
const portal = require("node:child_process").spawn(process.execPath, [process.argv[1], "serve"]);
portal.stdout.resume();
process.on("message", ({ close = [], send }) => {
  for (const pipe of close) portal[pipe].destroy();
  if (send) portal.stdin.write(send);
});`;

test.for([
  ["closes stdin", (host) => host.send({ close: ["stdin"] })],
  [
    "closes stdout and stderr",
    (host) => host.send({ close: ["stdout", "stderr"], send: `no JSON\n${line(3, "ping")}` }),
  ],
  ["is killed", (host) => host.kill("SIGKILL")],
])("when its host %s in mid-call, the portal ends the command, records that, and exits", async ([, vanish]) => {
  const { root, exists, read, ok } = await openRepository();
  const host = spawn(process.execPath, ["-e", HOST, BIN], { cwd: root, stdio: ["ignore", "ignore", 2, "ipc"] });
  onTestFinished(() => void host.kill());
  const input = { command: "echo $$ $PPID > p; mv p pids; exec sleep 100" };
  const call = { tool: "shell.run", input, requestId: "once" };
  host.send({
    send:
      line(1, "initialize", OPENING) +
      line(undefined, "notifications/initialized") +
      line(2, "tools/call", { name: "call", arguments: call }),
  });
  await expect.poll(() => exists("pids")).toBe(true);
  const pids = read("pids").split(" ");
  expect(pids.map(isRunning)).toEqual([true, true]);
  vanish(host);
  await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
  const [{ id }] = (await ok("trace.list", { tool: "shell.run", status: "error" })).traces;
  expect(JSON.stringify(await ok("trace.get", { id }))).toContain("CANCELLED");
});
