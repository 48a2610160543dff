import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { entryAt, isWithin } from "../../../base/files/paths.js";
import { boundPort } from "../../../base/network/addresses.js";
import { packagePath } from "../../../base/package.js";
import { which } from "../../../base/process/which.js";
import { type Backend, effectiveRules, type PathRule } from "./backend.js";

/** What the worker that runs Anthropic's sandbox-runtime is given. The library has one configuration for each process. */
export interface RuntimeJob {
  filesystem: { denyRead: string[]; allowRead: string[]; allowWrite: string[]; denyWrite: string[] };
  /** Undefined means this machine's whole network. */
  network: { proxyPort: number; servesLocally: boolean; sockets: string[] } | undefined;
  argv: string[];
  /** Variables to set inside the sandbox, where they override the library's own. */
  env: NodeJS.ProcessEnv;
}

/**
 * The library can allow and deny paths, but cannot put one in another's place. So the process gets a home folder of links:
 * to what it may see of the real one, and to its own caches.
 */
function makeHome(folder: string, rules: PathRule[]): void {
  mkdirSync(folder);
  for (const { path, access, from = path } of rules) {
    const link = join(folder, relative(homedir(), path));
    if (!isWithin(homedir(), path) || access === "hidden" || entryAt(link)) continue;
    mkdirSync(access === "scratch" ? link : dirname(link), { recursive: true });
    if (access !== "scratch") symlinkSync(from, link);
  }
}

function filesystemOf(rules: ReturnType<typeof effectiveRules>): RuntimeJob["filesystem"] {
  const filesystem: RuntimeJob["filesystem"] = { denyRead: [], allowRead: [], allowWrite: [], denyWrite: [] };
  const writable = rules.flatMap(({ access, path, from = path }) => (access === "write" ? from : []));
  for (const { path, access, from, isLink, within } of rules) {
    const isClosed = access === "hidden" || access === "scratch";
    if (isClosed || (from && !isLink)) filesystem.denyRead.push(path);
    // On Linux the library mounts readable paths last, which would cover a writable one inside.
    const coversWritable = process.platform === "linux" && writable.some((each) => isWithin(from ?? path, each));
    if (!isClosed && !coversWritable) filesystem.allowRead.push(from ?? path);
    if (access === "write") filesystem.allowWrite.push(from ?? path);
    else if (within?.access === "write" && !within.from) filesystem.denyWrite.push(path);
  }
  return filesystem;
}

/** The back end for macOS, where the library writes a profile for `sandbox-exec`. It works on Linux too. */
export const sandboxRuntime: Backend = {
  find() {
    const needed = process.platform === "darwin" ? ["sandbox-exec"] : ["bwrap", "socat"];
    const missing = needed.find((name) => !which(name, { cwd: "/" }));
    return missing ? { why: `${missing} was not found`, fix: `put ${missing} on PATH` } : { program: process.execPath };
  },
  fix: "start the agent's host outside any other sandbox, since sandboxes cannot be nested",
  async wrap(program, { paths, network, sessionFolder }, { argv, env: given }) {
    const home = join(sessionFolder(), "home");
    const rules = effectiveRules(paths);
    const hidesHome = rules.some(({ path, access }) => path === homedir() && access === "hidden");
    if (hidesHome) makeHome(home, rules);
    const named = paths.flatMap(({ variable, path, from = path }) => (variable ? [[variable, from]] : []));
    const env = { ...(hidesHome && { HOME: home }), ...Object.fromEntries(named) };
    // The library keeps its own sockets in the temporary folder, and the sandbox must see them.
    const temporary = join(sessionFolder(), "tmp");
    mkdirSync(temporary);
    const own = [temporary, ...(hidesHome ? [home] : [])].map((path) => ({
      path,
      access: "write" as const,
      within: undefined,
    }));
    const job: RuntimeJob = { filesystem: filesystemOf([...rules, ...own]), network: undefined, argv, env };
    const server = createServer({ allowHalfOpen: true }, (client) =>
      network !== "all" && network.proxy ? network.proxy(client) : client.destroy(),
    );
    if (network !== "all") {
      await once(server.listen(0, "127.0.0.1"), "listening");
      const servesLocally = network.servedPorts.length > 0;
      job.network = { proxyPort: boundPort(server), servesLocally, sockets: network.sockets };
      // The library chooses the port inside the sandbox, and names it in HTTP_PROXY. The worker fills it in.
      Object.assign(env, network.proxyVariables(0));
    }
    return {
      argv: [program, packagePath("dist", "library", "sandbox-runtime.js"), JSON.stringify(job)],
      env: { ...given, TMPDIR: temporary },
      close() {
        server.close();
        return false;
      },
    };
  },
};
