import { once } from "node:events";
import { createServer } from "node:http";
import { describe, onTestFinished, vi } from "vitest";
import { probeSandbox } from "../../src/policy/sandbox/probe.js";
import { makeFolder } from "./repository.js";
import { withTasks } from "./tasks.js";

const state = await probeSandbox();

/** Like `describe`, for tests that need a sandbox. They are skipped on a machine without one. */
export const describeSandboxed = (name, body) =>
  describe.skipIf(!state.on)(`${name} (skipped without a sandbox)`, body);

/** Gives the test a home folder with `files`. */
export function useHome(files = {}) {
  const home = makeFolder(files);
  vi.stubEnv("HOME", home.root);
  return home;
}

/** Starts a task under the default policy. `sh` runs a command in it that must succeed, and returns its output. */
export async function inTask(settings = "", files = {}) {
  const repository = await withTasks(settings, files);
  const task = await repository.start("A");
  const sh = async (command, more = {}) => (await task.ok("shell.run", { command, ...more })).text.trim();
  const write = (path, content) => task.ok("fs.write", { path, content });
  return { repository, task, sh, write };
}

/** An HTTP server of the test's own. 127.0.0.2 stands in for another machine, since the sandbox reaches it only by its proxy. */
export async function serveOn(host, answer = (_request, response) => response.end("served")) {
  const server = createServer((request, response) => {
    seen.push(request);
    answer(request, response);
  });
  const seen = [];
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  return {
    server,
    seen,
    port,
    url: `http://${host}:${port}`,
    name: `${host === "127.0.0.1" ? "localhost" : host}:${port}`,
  };
}
