import { statSync } from "node:fs";
import { which } from "../../../base/process/which.js";
import { type Backend, effectiveRules, type PathRule } from "./backend.js";

/**
 * Starts bubblewrap with SIGTERM ignored. It would otherwise kill the whole sandbox at once, and give a server no time to
 * shut down. The relay restores the signal for the command.
 */
const GRACEFUL = ["/bin/sh", "-c", 'trap "" TERM; exec "$@"', "sh"];

/** The arguments that mount each path. A later mount covers an earlier one. None is newer than bubblewrap 0.8. */
function mountArguments(rules: PathRule[]): string[] {
  const mounts: string[] = [];
  const sealed: string[] = [];
  for (const { path, access, from = path } of effectiveRules(rules)) {
    const isFile = access === "hidden" && !statSync(path, { throwIfNoEntry: false })?.isDirectory();
    if (access === "read" || access === "write")
      mounts.push(access === "read" ? "--ro-bind-try" : "--bind-try", from, path);
    else mounts.push(...(isFile ? ["--dev-bind", "/dev/null", path] : ["--tmpfs", path]));
    // A write to a hidden folder must fail, not vanish. That can be set only once all is mounted inside it.
    if (access === "hidden" && !isFile) sealed.push("--remount-ro", path);
  }
  return [...mounts, ...sealed];
}

export const bubblewrap: Backend = {
  find() {
    const program = which("bwrap", { cwd: "/" });
    const fix = "install the package bubblewrap (apt install bubblewrap, dnf install bubblewrap)";
    return program ? { program } : { why: "bubblewrap is not installed", fix };
  },
  fix: "let bwrap create user namespaces; a container or AppArmor may forbid that",
  async wrap(program, { paths, network }, { argv, cwd, env: given }) {
    const named = paths.flatMap(({ variable, path }) => (variable ? [[variable, path]] : []));
    const env = { ...given, ...Object.fromEntries(named) };
    const prefix = [
      program,
      ...["--die-with-parent", "--unshare-user-try", "--unshare-pid", "--unshare-ipc"],
      // Without this, the root user would keep its capabilities and could remount everything as writable.
      ...["--cap-drop", "ALL"],
      ...(network === "all" ? [] : ["--unshare-net"]),
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
      ...mountArguments(paths),
      ...["--chdir", cwd, "--"],
    ];
    const isClosed = network !== "all" && !network.proxy;
    if (isClosed) return { argv: [...prefix, ...argv], env, leavesNothing: true, close: () => false };
    const { relayed } = await import("./port-bridge.js");
    const wrapped = relayed(argv, env, network);
    return { ...wrapped, leavesNothing: true, argv: [...GRACEFUL, ...prefix, ...wrapped.argv] };
  },
};
