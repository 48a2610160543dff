import type { Socket } from "node:net";
import type { Launched } from "../../../base/process/process.js";

/** What a sandboxed process may do with a file, or with a folder and all that is in it. Anything else is read-only. */
export interface PathRule {
  path: string;
  /** A "scratch" folder is empty, and what is written there is gone when the process ends. */
  access: "hidden" | "scratch" | "read" | "write";
  /** What the process finds at `path`, if not the path's own content. */
  from?: string;
  /** A variable that must name the path. A back end that cannot put `from` in its place makes it name `from`. */
  variable?: string;
  /** The path is a link to `from`, or leads there through one. */
  isLink?: boolean;
  /** The path itself cannot be renamed, even if it is writable. */
  isPinned?: boolean;
}

/** The only ways in and out of a sandbox that does not have this machine's network. */
export interface NetworkPolicy {
  /** Serves a client of the proxy, which decides on each connection to another host. Undefined if there is no proxy. */
  proxy: ((client: Socket) => void) | undefined;
  /** The variables that send programs to the proxy, given its port in the sandbox. */
  proxyVariables(port: number): NodeJS.ProcessEnv;
  /** The ports of this machine that can be reached, each with the port at which the sandbox finds it. */
  reachablePorts(): [outside: number, inside: number][];
  /** The ports on which the sandbox's servers can be reached from this machine. */
  servedPorts: number[] | "all";
  /** Hears which of the sandbox's ports are served, each with its port on this machine. */
  onServed(ports: [outside: number, inside: number][]): void;
  /** The Unix sockets that can be connected to. */
  sockets: string[];
}

/** What a sandbox allows, in terms that every back end can enforce. */
export interface SandboxPolicy {
  paths: PathRule[];
  network: NetworkPolicy | "all";
  /** A folder that is deleted when the process has ended, for the back end's own files. */
  sessionFolder(): string;
}

export interface Command {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface Wrapped extends Omit<Launched, "end"> {
  /** Releases what the back end holds. It returns whether a connection to localhost was refused, if it can tell. */
  close(): boolean;
}

export interface Backend {
  /** Finds the program that the back end needs, or says how to get it. */
  find(): { program: string } | { why: string; fix: string };
  /** What to do if the program is there but fails the probe. */
  fix: string;
  wrap(program: string, policy: SandboxPolicy, command: Command): Promise<Wrapped>;
}

const depthOf = ({ path }: PathRule) => path.split("/").length;

/**
 * Orders rules from the outermost path inwards, each with the rule that encloses it. Drops those that change nothing, such
 * as one that hides a file in a hidden folder.
 */
export function effectiveRules(rules: PathRule[]): (PathRule & { within: PathRule | undefined })[] {
  const kept: ReturnType<typeof effectiveRules> = [];
  const lastOfEach = new Map(rules.map((rule) => [rule.path, rule]));
  for (const rule of [...lastOfEach.values()].sort((a, b) => depthOf(a) - depthOf(b))) {
    const within = kept.findLast(({ path }) => rule.path.startsWith(`${path}/`));
    const outer = within?.access ?? "read";
    const isAbsent = outer === "hidden" || outer === "scratch" || within?.from !== undefined;
    const differs = rule.access !== outer || rule.isPinned || rule.from !== undefined;
    // A link that is visible itself already leads to its target.
    const isNeeded = rule.isLink ? isAbsent : rule.access === "hidden" ? !isAbsent : isAbsent || differs;
    if (isNeeded) kept.push({ ...rule, within });
  }
  return kept;
}
