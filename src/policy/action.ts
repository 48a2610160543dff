import type { Checkout } from "../base/files/paths.js";
import type { JsonObject } from "../base/formats/json.js";
import type { LoadedSettings } from "../base/settings/settings.js";
import type { Approval } from "../store/approval-records.js";
import type { DeclaredReads } from "./commands/command.js";
import type { Effect } from "./effects.js";
import type { Footprint } from "./footprint.js";
import type { Grant } from "./grants.js";
import type { Ruling } from "./ruling.js";
import type { SandboxRequest } from "./sandbox/request.js";
import type { Confinement } from "./sandbox/spec.js";
import type { SandboxState } from "./sandbox/state.js";
import type { Traits } from "./traits.js";

/** A tool call, described as plain data. Policy decides from this alone, whoever the caller is. */
export interface Action {
  tool: string;
  /** The effect that the tool declares. `footprint.effect`, if set, replaces it for this input. */
  effect: Effect;
  traits: Traits;
  input: JsonObject;
  requested: SandboxRequest;
  footprint: Footprint;
  checkout: Checkout;
  /** The id of the task that the call belongs to, or null outside a task. */
  task: string | null;
  /** Set for a call of a host's own tool. Where toolcrib has no reason of its own to ask, the host's prompts decide. */
  runsInHost?: boolean;
}

/** What policy needs to know about the repository and the machine. The functions are called only when needed. */
export interface Situation extends LoadedSettings {
  mainCheckout: string;
  signal: AbortSignal;
  /** The secret values that must not be sent to other people or services. */
  secrets: string[];
  /** The task of a caller that runs unattended. It may change nothing outside that. */
  runTask: string | undefined;
  trusted(): boolean;
  sandbox(): Promise<SandboxState>;
  /** The governing paths (settings, hooks, tool definitions), relative to the root of the action's checkout. */
  governing(): Promise<string[]>;
  /** The subcommands that `agent-tools.yaml` declares to be read-only. */
  declaredReads(): Promise<DeclaredReads>;
  grants(): Grant[];
  /** What a person has lately denied in the action's checkout. */
  denials(): Promise<Approval[]>;
  /** A value that changes whenever the files of the checkout at `root` do, except those that git ignores. */
  filesOf(root: string): Promise<string>;
  /** What a checkpoint would leave out at or under `paths`, such as a very large file. Paths start at the checkout's root. */
  unkept(paths: string[]): Promise<string[]>;
}

/** What the rules say about an action, before a person's standing grants are applied. */
export interface Assessment {
  effect: Effect;
  rulings: Ruling[];
  /** The sandbox's restrictions. Present only if the action's processes run in the sandbox. */
  confinement?: Confinement | undefined;
  /** True if the action's own programs run outside, and `confinement` is only for the git hooks that they start. */
  confinesOnlyHooks?: boolean;
  /** True if the action runs `git stash` in a task, which has a stash of its own. */
  usesStash?: boolean;
  /** True if the action runs outside the sandbox although the machine has one. */
  leavesSandbox?: boolean;
  /** The paths in the checkout that a command names. Its checkpoint keeps them even inside, say, `node_modules`. */
  named?: string[];
  /** True if the tool's own preview, or even its errors, could show the content of a secret file. */
  touchesSecrets?: boolean;
  /**
   * The git commands in the action that publish or destroy, so that the preview can show what they would act on.
   * `afterChanges` is true if the same command line also runs something whose effect is unknown.
   */
  gitCommands?: { words: string[]; cwd: string; afterChanges: boolean }[];
}
