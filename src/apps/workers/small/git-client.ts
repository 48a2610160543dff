// Runs inside the sandbox in place of git. It has the portal's git broker run the command, or else runs git itself.

import { spawnSync } from "node:child_process";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { exitCodeOf } from "../../../base/process/exit-code.js";
import type { BrokerReply, BrokerRequest } from "../../../policy/sandbox/git/protocol.js";

const { TOOLCRIB_GIT = "git", TOOLCRIB_GIT_SOCKET = "" } = process.env;
const args = process.argv.slice(2);
const socket = connect({ path: TOOLCRIB_GIT_SOCKET, allowHalfOpen: true });

function runHere(): never {
  const { status, signal } = spawnSync(TOOLCRIB_GIT, args, { stdio: "inherit" });
  process.exit(exitCodeOf(status, signal));
}

function receive(reply: BrokerReply): void {
  if (reply.type === "runHere") runHere();
  else if (reply.type === "stdin") process.stdin.pipe(socket);
  else if (reply.type === "exit") process.stdout.write("", () => process.exit(reply.code));
  else process[reply.type].write(Buffer.from(reply.data, "base64"));
}

// A reader such as `head` may stop reading, which ends git with SIGPIPE.
process.stdout.on("error", () => process.exit(141));
socket.once("error", runHere).once("connect", () => {
  socket
    .off("error", runHere)
    .write(`${JSON.stringify({ args, cwd: process.cwd(), env: process.env } satisfies BrokerRequest)}\n`);
  process.exitCode = 128;
  createInterface({ input: socket })
    .on("line", (line) => receive(JSON.parse(line)))
    .on("close", () => socket.destroy());
});
