import { mkdtempSync, rmSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { Repository } from "../../base/git/repository.js";
import type { SandboxLaunch } from "../../base/process/process.js";
import type { Settings } from "../../base/settings/schema.js";
import { readSettings } from "../../base/settings/settings.js";
import { stateFolder } from "../../base/state-folders.js";
import { lazy } from "../../base/waiting.js";
import { isTrusted } from "../trust.js";
import { bubblewrapArguments, type Confinement, type SandboxPaths } from "./bubblewrap.js";
import { probeSandbox, type SandboxState, sandboxIsOff } from "./probe.js";

/**
 * Says how to launch the repository's code before any call is allowed, such as to describe a tool or check a login.
 * Resolves to undefined (no sandbox) unless `[sandbox] mode` is "required".
 */
export type Inspection = (root: string, options?: { network?: boolean }) => Promise<SandboxLaunch | undefined>;

/** The sandbox of one portal. It is probed on first use, and all of its commands share one temporary folder. */
export class Sandbox {
  readonly #probe = lazy(probeSandbox);
  #temporary: string | undefined;

  constructor(private readonly repository: Repository) {}

  async state({ sandbox }: Settings): Promise<SandboxState> {
    return sandbox.mode === "off"
      ? { on: false, why: '[sandbox] mode is "off"', fix: 'set it to "auto"' }
      : this.#probe();
  }

  async launcher(
    confinement: Confinement,
    settings: Settings,
    { ports = [], ...paths }: Pick<SandboxPaths, "checkout" | "governing"> & { temporary?: string; ports?: number[] },
  ): Promise<SandboxLaunch> {
    const state = await this.state(settings);
    if (!state.on) throw sandboxIsOff(state);
    this.#temporary ??= mkdtempSync(join(tmpdir(), "toolcrib-sandbox-"));
    // On a new machine these cache folders do not exist yet, and a sandboxed process could not create them.
    if (confinement.writable)
      for (const cache of [".cache", ".npm"]) await mkdir(join(homedir(), cache)).catch(() => {});
    const allPaths = {
      temporary: this.#temporary,
      ...paths,
      mainCheckout: this.repository.main,
      writable: settings.sandbox.writable,
    };
    return {
      prefix: (cwd) => [state.program, ...bubblewrapArguments(confinement, allPaths), "--chdir", cwd, "--"],
      ports: confinement.network ? [] : ports,
    };
  }

  readonly inspection: Inspection = async (root, { network = false } = {}) => {
    const { settings } = await readSettings(this.repository.main, isTrusted(this.repository));
    if (settings.sandbox.mode !== "required") return undefined;
    const checkout = { root, gitDirs: [], stateFolder: stateFolder(this.repository) };
    return this.launcher({ writable: false, network, homeSecrets: network }, settings, { checkout, governing: [] });
  };

  close(): void {
    try {
      if (this.#temporary) rmSync(this.#temporary, { recursive: true, force: true });
    } catch {
      // A command left a read-only file in the folder. The operating system will clear it eventually.
    }
  }
}
