import type { Checkout } from "../base/files/paths.js";
import type { Settings } from "../base/settings/schema.js";
import type { DeclaredReads } from "./commands/command.js";
import type { Effect } from "./effects.js";
import type { Ruling } from "./ruling.js";
import type { Confinement } from "./sandbox/bubblewrap.js";
import type { SandboxState } from "./sandbox/probe.js";

/** What policy knows besides the call. The functions are asked only where the answer matters. */
export interface Situation {
  settings: Settings;
  checkout: Checkout;
  task: string | null;
  signal: AbortSignal;
  trusted(): boolean;
  sandbox(): Promise<SandboxState>;
  /** From the checkout's root. */
  governing(): Promise<string[]>;
  declaredReads(): Promise<DeclaredReads>;
}

export interface Assessment {
  effect: Effect;
  rulings: Ruling[];
  /** Present where its processes run in the sandbox. */
  confinement?: Confinement | undefined;
  /** Its own preview, or even its errors, could show a secret file. */
  touchesSecrets?: boolean;
  /** The git commands in it whose outcome depends on the repository's state, and where each runs. */
  gitCommands?: { words: string[]; cwd: string; afterChanges: boolean }[];
}
