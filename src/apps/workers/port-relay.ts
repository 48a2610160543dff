// Runs inside the sandbox, as the parent of a command. On request, opens sockets in the sandbox's network namespace and
// passes them over IPC to the port bridge outside.
import { spawn } from "node:child_process";
import { Server } from "node:net";
import { connectTo, listenOn } from "../../base/network/loopback.js";
import { exitCodeOf } from "../../base/process/exit-code.js";
import type { RelayRequest } from "../../base/process/port-bridge.js";

function start([program = "", ...args]: string[]): void {
  spawn(program, args, { stdio: "inherit" })
    .on("error", (error) => {
      console.error(error.message);
      process.exit(127);
    })
    .on("exit", (code, signal) => process.exit(exitCodeOf(code, signal)));
}

process.on("message", async (request: RelayRequest) => {
  if (request.action === "start") return start(process.argv.slice(2));
  const handle = await (request.action === "listen" ? listenOn : connectTo)(request.port);
  // Sending a socket closes this process's copy. A server would keep accepting connections, so close it explicitly.
  process.send?.({ id: request.id }, handle, {}, () => handle instanceof Server && handle.close());
});
