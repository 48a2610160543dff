import type { Checkout } from "../base/files/paths.js";
import type { JsonObject } from "../base/formats/json.js";
import type { LoadedSettings } from "../base/settings/settings.js";
import type { DeclaredReads } from "./commands/command.js";
import type { Effect } from "./effects.js";
import type { Footprint } from "./footprint.js";
import type { Grant } from "./grants.js";
import type { Ruling } from "./ruling.js";
import type { Confinement } from "./sandbox/bubblewrap.js";
import type { SandboxState } from "./sandbox/probe.js";
import type { Traits } from "./traits.js";

/** What somebody wants to do, as plain data. Policy decides from this, whoever is asking. */
export interface Action {
  tool: string;
  /** The effect that the tool declares. Its footprint may replace that for this input. */
  effect: Effect;
  traits: Traits;
  input: JsonObject;
  footprint: Footprint;
  checkout: Checkout;
  /** The id of the task that it belongs to. */
  task: string | null;
}

/** What policy needs to know about the repository and the machine. It calls a function only if the answer matters. */
export interface Situation extends LoadedSettings {
  mainCheckout: string;
  signal: AbortSignal;
  /** The values that must not be sent to anybody else. */
  secrets: string[];
  trusted(): boolean;
  sandbox(): Promise<SandboxState>;
  /** The paths that govern what agents may do, relative to the root of the action's checkout. */
  governing(): Promise<string[]>;
  /** The subcommands that `agent-tools.yaml` declares to be read-only. */
  declaredReads(): Promise<DeclaredReads>;
  grants(): Grant[];
}

/** What the rules say about an action, before a person's standing grants are applied. */
export interface Assessment {
  effect: Effect;
  rulings: Ruling[];
  /** Present if its processes run in the sandbox. */
  confinement?: Confinement | undefined;
  /** True if it is a command that runs outside the sandbox although the machine has one. */
  leavesSandbox?: boolean;
  /** True if the tool's own preview, or even its errors, could show the content of a secret file. */
  touchesSecrets?: boolean;
  /** Its git commands that publish or destroy, and where each runs. The preview shows what they would act on. */
  gitCommands?: { words: string[]; cwd: string; afterChanges: boolean }[];
}
