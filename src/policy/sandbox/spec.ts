import type { Checkout } from "../../base/files/paths.js";
import type { Settings } from "../../base/settings/schema.js";

/** What policy lets a call's sandboxed processes do, beyond reading the machine and writing their own caches. */
export interface Confinement {
  /** Whether they may write to the checkout. */
  writable: boolean;
  /** "registries" means the package registries that this person uses. `hosts` can be reached in any case. */
  network: "none" | "registries" | "all";
  hosts: string[];
  /** The package managers that the call is known to run. Only such a call gets their credentials. */
  packageManagers: string[];
  /** Set for a read that asks a service, such as `gh pr view`. It gets the home folder, secret variables and keyring. */
  logsIn?: boolean;
  /** Set if the call pushes, so that its hooks may upload to Git LFS. */
  pushes?: boolean;
  /** Secret files to hide. */
  hidden?: string[];
  /** Files that a person has allowed them to read. */
  shown?: string[];
}

/** What a script gets unless it asks for more. */
export function defaultConfinement({ sandbox: { network, hosts } }: Settings): Confinement {
  const reach = network === undefined ? "registries" : network ? "all" : "none";
  return { writable: true, network: reach, hosts: network === false ? [] : hosts, packageManagers: [] };
}

/** A back end that has passed its probe on this machine. */
export interface BackendChoice {
  name: "bubblewrap" | "sandbox-runtime";
  program: string;
}

/** What sandboxed code needs of git's configuration, and what it may do with git. */
export interface GitAccess {
  /** The files that git reads its settings from. */
  files: string[];
  /** The folder with the repository's hooks. Undefined if there are none. */
  hooks: string | undefined;
  /** The settings, such as a filter's command, that name code from the checkout. */
  commands: [name: string, command: string][];
  /** Whether even a read may need to write or to fetch, as with Git LFS or in a partial clone. */
  readsNeedAccess: boolean;
  /** The task whose branch and stash may be changed. A temporary worktree has an id, but no branch that exists. */
  task: { id: string; branch: string } | undefined;
  /** Set for a hook, which may change whichever checkout its git works in. */
  isHook?: boolean;
}

/** All that is needed to start a process in the sandbox. It is plain data, so that it can be given to another process. */
export interface SandboxSpec {
  backend: BackendChoice;
  confinement: Confinement;
  checkout: Checkout;
  mainCheckout: string;
  /** Only in a trusted repository do package managers get their credentials. */
  isTrusted: boolean;
  /** The governing paths, relative to the checkout's root. They are read-only. */
  governing: string[];
  /** More paths, from the settings. */
  writable: string[];
  readable: string[];
  /** The variables that may enter although their names are secret, and more of those that must not. */
  variables: { allowed: string[]; secret: string[] };
  /** The folder that stands in for /tmp. The real one is hidden, because other programs keep their sockets there. */
  temporary: string;
  /** The folder that holds the sandbox's own package caches. */
  cache: string;
  /** The task's ports. A server on one of them can be reached from both sides. */
  ports: number[];
  /** The folder of the checkout's background processes, whose servers can be reached too. */
  processes?: string | undefined;
  /** For a background process, its own folder. Every port that it listens on is opened to this machine. */
  background?: string | undefined;
  /** The file that gets a line for each connection that was refused. */
  report?: string | undefined;
  git?: GitAccess | undefined;
}
