// Runs inside the sandbox, as the parent of a command. On request, opens sockets in the sandbox's network namespace and
// passes them over IPC to the port bridge outside.

import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { Server } from "node:net";
import { countRefusedConnections, listeningSockets } from "../../../base/network/listening.js";
import { connectTo, listenOn } from "../../../base/network/loopback.js";
import { exitCodeOf } from "../../../base/process/exit-code.js";
import type { RelayRequest } from "../../../policy/sandbox/backends/port-bridge.js";

let isStarted = false;
let isStopping = false;

/** Whether the sandbox has a process besides its first one and the relay. */
const hasOtherProcesses = () => readdirSync("/proc").filter(Number).length > 2;

function exit(code: number): void {
  // The sandbox ends with the relay. If it is being stopped, let the command's children shut down first.
  if (isStopping && hasOtherProcesses()) return void setTimeout(exit, 20, code);

  process.send?.({ refused: countRefusedConnections() > 0 }, undefined, {}, () => process.exit(code));
}

function start([program = "", ...args]: string[], env: NodeJS.ProcessEnv): void {
  isStarted = true;
  spawn(program, args, { env, stdio: [0, 1, 2, 3] })
    .on("error", (error) => {
      console.error(error.message);
      process.exit(127);
    })
    .on("exit", (code, signal) => exit(exitCodeOf(code, signal)));
}

// The whole process group gets this signal, so the command needs no copy of it.
process.on("SIGTERM", () => {
  isStopping = true;
  if (!isStarted) process.exit(143);
});

// An open port would keep the relay alive after the portal has gone.
process.on("disconnect", () => isStarted || process.exit(143));

process.on("message", async (request: RelayRequest) => {
  if (request.action === "start") return start(process.argv.slice(2), request.env);
  const { action, id, port } = request;
  if (action === "list") return process.send?.({ id, ports: listeningSockets().map((socket) => socket.port) });
  const handle = await (action === "listen" ? listenOn : connectTo)(port);
  // Sending a socket closes this process's copy. A server would keep accepting connections, so close it explicitly.
  return process.send?.({ id }, handle, {}, () => handle instanceof Server && handle.close());
});
