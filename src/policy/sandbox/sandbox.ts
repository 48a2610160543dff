import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { type GitConfig, watchGitConfig } from "../../base/git/config.js";
import { type GitGuard, guardGit, NO_HOOKS, subcommandOf } from "../../base/git/git.js";
import { checkoutAt, type Repository } from "../../base/git/repository.js";
import { sha256 } from "../../base/hash.js";
import type { Launch } from "../../base/process/process.js";
import type { Settings } from "../../base/settings/schema.js";
import { readSettings } from "../../base/settings/settings.js";
import { stateFolder, userStateFolder } from "../../base/state-folders.js";
import { lazy } from "../../base/waiting.js";
import { governingPaths } from "../governing.js";
import { grantedHosts } from "../grants.js";
import { isTrusted } from "../trust.js";
import { gitAccess } from "./git/access.js";
import { BLOCKED_FILE, blockedIn } from "./records.js";
import { type Confinement, defaultConfinement, type SandboxSpec } from "./spec.js";
import { type SandboxState, sandboxIsOff } from "./state.js";

/** Says how to launch the repository's code before any call is allowed, such as to describe a tool or check a login. */
export type Inspection = (root: string, options?: { logsIn?: boolean }) => Promise<Launch | undefined>;

/** Where a sandboxed process works, and what belongs to that place. */
export interface Place
  extends Partial<Pick<SandboxSpec, "ports" | "processes" | "background" | "temporary" | "report">> {
  /** The hosts that a person has lately denied here. No grant opens them. */
  deniedHosts?(): Promise<string[]>;
  root: string;
  /** The task or temporary worktree that the checkout belongs to. */
  workplace?: { id: string; branch: string } | undefined;
  /** The task whose grants apply. */
  task?: string | null | undefined;
  /** The variables that the call is meant to have, even if their names are secret. */
  variables?: string[] | undefined;
}

/** The git commands that toolcrib runs only to look. They need no hook. */
const ONLY_LOOKS =
  /^(rev-parse|rev-list|status|diff(-\w+)?|log|show|ls-\w+|cat-file|for-each-ref|merge-base|merge-tree|config|check-\w+|var|remote|grep|write-tree|read-tree|add|version)$/;

interface Dependencies {
  settings(): Promise<Settings>;
  gitConfig(): Promise<GitConfig>;
  governing(root: string): Promise<string[]>;
}

/** The sandbox of one portal. It is probed on first use, and all of its commands share one temporary folder. */
export class Sandbox {
  readonly #probe = lazy(async () => (await import("./probe.js")).probeSandbox());
  #folder: string | undefined;
  #stopGuarding: (() => void) | undefined;

  constructor(
    private readonly repository: Repository,
    private readonly services: Dependencies = {
      settings: async () => (await readSettings(repository.main, isTrusted(repository))).settings,
      gitConfig: watchGitConfig(repository),
      governing: async (root) => governingPaths(root, []),
    },
  ) {}

  async state(): Promise<SandboxState> {
    const { mode } = (await this.services.settings()).sandbox;
    return mode === "off" ? { on: false, why: '[sandbox] mode is "off"', fix: 'set it to "auto"' } : this.#probe();
  }

  #ownFolder(): string {
    this.#folder ??= realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-sandbox-")));
    // The system may have cleaned its temporary files under a portal that has run for days.
    mkdirSync(join(this.#folder, "tmp"), { recursive: true });
    return this.#folder;
  }

  async gitAccess({ root, workplace }: Place) {
    return this.repository.git && gitAccess(await this.services.gitConfig(), this.repository, root, workplace);
  }

  /** Describes the sandbox for a process in `place`. Undefined if this machine has none and the settings do not require one. */
  async specFor(confinement: Confinement, place: Place): Promise<SandboxSpec | undefined> {
    const { repository, services } = this;
    const [{ sandbox, secrets, tasks }, state] = await Promise.all([services.settings(), this.state()]);
    if (!state.on && sandbox.mode === "required") throw sandboxIsOff(state);
    if (!state.on) return undefined;
    const { root, task = null, report } = place;
    const checkout = checkoutAt(root, stateFolder(repository));
    const granted = confinement.writable ? grantedHosts(repository, task, confinement.packageManagers.length > 0) : [];
    const denied = granted.length > 0 ? await place.deniedHosts?.() : [];
    return {
      backend: state.backend,
      confinement: {
        ...confinement,
        hosts: [...confinement.hosts, ...granted.filter((host) => !denied?.includes(host))],
      },
      checkout,
      mainCheckout: repository.main,
      isTrusted: isTrusted(repository),
      governing: await services.governing(root),
      writable: sandbox.writable,
      readable: sandbox.readable,
      variables: {
        allowed: [...sandbox.env, ...Object.keys(tasks.env), ...(place.variables ?? [])],
        secret: secrets.env,
      },
      temporary: place.temporary ?? join(this.#ownFolder(), "tmp"),
      cache: join(
        userStateFolder(),
        "caches",
        `${basename(repository.main)}-${sha256(checkout.stateFolder).slice(0, 8)}`,
      ),
      ports: place.ports ?? [],
      processes: place.processes,
      background: place.background,
      report: place.background ? join(place.background, BLOCKED_FILE) : report && join(this.#ownFolder(), report),
      git: await this.gitAccess(place),
    };
  }

  async launcher(confinement: Confinement, place: Place): Promise<Launch | undefined> {
    const spec = await this.specFor(confinement, place);
    return spec && (await import("./launch.js")).launchFrom(spec);
  }

  /** Returns what the sandbox has refused for the places with this `report`, and forgets it. */
  takeBlocked(report: string): string[] {
    const blocked = this.#folder ? blockedIn(join(this.#folder, report)) : [];
    if (blocked.length > 0) rmSync(join(this.#ownFolder(), report), { force: true });
    return blocked;
  }

  /** Makes git start its hooks and filters in the sandbox. By default, they get what any script gets. */
  gitGuard(given?: Confinement, placeOf: (root: string) => Promise<Place> = async (root) => ({ root })): GitGuard {
    return async (root, args) => {
      const settings = await this.services.settings();
      const access = settings.sandbox.mode === "off" ? undefined : await this.gitAccess({ root });
      if (!access?.hooks && !access?.commands.length) return undefined;
      const name = subcommandOf(args);
      const onlyLooks = ONLY_LOOKS.test(name);
      if (onlyLooks && access.commands.length === 0) return { config: [NO_HOOKS], env: {} };
      const confinement = { ...(given ?? defaultConfinement(settings)), pushes: name === "push" };
      const spec = await this.specFor(confinement, await placeOf(root));
      const setup = spec && (await import("./git/confine.js")).confinedGit(spec);
      return setup && onlyLooks ? { ...setup, config: [...setup.config, NO_HOOKS] } : setup;
    };
  }

  /** Guards every git that this process runs in the repository, until `close`. */
  guardAllGit(): void {
    this.#stopGuarding = this.repository.git && guardGit(this.repository.git.commonDir, this.gitGuard());
  }

  /** A tool's file may import code from the checkout, so it is loaded in the sandbox. A login check is only if that is required. */
  readonly inspection: Inspection = async (root, { logsIn = false } = {}) => {
    const { mode } = (await this.services.settings()).sandbox;
    if (logsIn && mode !== "required") return undefined;
    const confinement: Confinement = {
      writable: false,
      network: logsIn ? "all" : "none",
      hosts: [],
      packageManagers: [],
      logsIn,
    };
    // Without a network or a place to write, code can do nothing with a secret, and a tool may check for its own as it loads.
    return this.launcher(confinement, { root, variables: Object.keys(process.env) });
  };

  close(): void {
    this.#stopGuarding?.();
    try {
      if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
    } catch {
      // A command left a read-only file in the folder. The operating system will clear it eventually.
    }
  }
}

/** The name under which the sandbox notes what it refuses mounted servers, which outlive a call. */
export const SERVERS_REPORT = "servers";
