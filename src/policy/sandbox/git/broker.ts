// Git's folder is read-only in the sandbox, because it holds every task's branch and objects. A `git` in there sends a command
// that must write to this broker. The broker runs it outside if it can only change the task's own work.

import { once, setMaxListeners } from "node:events";
import { createServer, type Socket } from "node:net";
import { delimiter, join } from "node:path";
import { messageOf } from "../../../base/errors.js";
import { which } from "../../../base/process/which.js";
import type { PathRule } from "../backends/backend.js";
import { scriptVariables } from "./confine.js";
import { guardGitFolder } from "./folder.js";
import type { BrokerReply, BrokerRequest, BrokerSpec } from "./protocol.js";
import { scriptsFolder } from "./scripts.js";

const MAX_REQUEST_BYTES = 8_000_000;

/** The subcommands that need nothing which the sandbox lacks. */
const ALWAYS_LOCAL =
  "rev-parse config var version help init clone grep branch tag for-each-ref show-ref rev-list merge-base remote check-ignore check-attr clean";
const LOCAL_IF_COMPLETE =
  "status diff log show ls-files ls-tree cat-file blame describe diff-tree diff-index diff-files shortlog";

async function readRequest(client: Socket): Promise<BrokerRequest> {
  const chunks: Buffer[] = [];
  for await (const chunk of client.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk);
    if (chunk.includes("\n") || client.bytesRead > MAX_REQUEST_BYTES) break;
  }
  const { args, cwd, env } = JSON.parse(Buffer.concat(chunks).toString());
  return {
    args: args.map(String),
    cwd: String(cwd),
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)])),
  };
}

/** Starts a broker for one process, if its checkout is one in which git may write. `env` is that process's environment. */
export async function startBroker(spec: BrokerSpec, env: NodeJS.ProcessEnv, sessionFolder: () => string) {
  const { git, checkout } = spec;
  const program = which("git", { cwd: "/" });
  if (!git || !program || !(git.task || git.isHook || git.readsNeedAccess))
    return { env, rules: [], sockets: [], close: async () => {} };
  const socket = join(sessionFolder(), "git.sock");
  const bin = join(scriptsFolder(), "bin");
  const inside = {
    ...env,
    ...scriptVariables(checkout.root),
    PATH: `${bin}${delimiter}${env.PATH}`,
    TOOLCRIB_GIT: program,
    TOOLCRIB_GIT_SOCKET: socket,
    TOOLCRIB_GIT_LOCAL: `${ALWAYS_LOCAL} ${git.readsNeedAccess ? "" : LOCAL_IF_COMPLETE}`,
  };
  const stop = new AbortController();
  const tidyGitFolder = spec.sandbox && guardGitFolder(spec.sandbox);
  const running = new Set<Promise<unknown>>();

  async function serve(client: Socket): Promise<void> {
    const send = (reply: BrokerReply) => void client.write(`${JSON.stringify(reply)}\n`);
    const print = (type: "stdout" | "stderr") => (chunk: Buffer | string) =>
      send({ type, data: Buffer.from(chunk).toString("base64") });
    const stdin = () => {
      send({ type: "stdin" });
      return client;
    };
    const streams = { stdout: print("stdout"), stderr: print("stderr"), stdin, signal: stop.signal };
    const [request, { runForSandbox }] = await Promise.all([readRequest(client), import("./run.js")]);
    tidyGitFolder?.();
    const code = await runForSandbox(spec, request, { given: inside, ...streams }).catch((error: unknown) => {
      streams.stderr(`toolcrib: ${messageOf(error)}\n`);
      return 128;
    });
    send(code === undefined ? { type: "runHere" } : { type: "exit", code });
    client.end();
  }

  const server = createServer({ allowHalfOpen: true }, (client) => {
    client.on("error", () => {});
    stop.signal.addEventListener("abort", () => client.destroy());
    const work = serve(client)
      .catch(() => client.destroy())
      .finally(() => running.delete(work));
    running.add(work);
  });
  setMaxListeners(0, stop.signal);
  await once(server.listen(socket), "listening");
  const rules: PathRule[] = [
    { path: bin, access: "read" },
    { path: "/run/toolcrib-git", access: "read", from: socket, variable: "TOOLCRIB_GIT_SOCKET" },
  ];
  return {
    env: inside,
    rules,
    sockets: [socket],
    async close() {
      server.close();
      stop.abort();
      await Promise.all(running);
      tidyGitFolder?.();
    },
  };
}
