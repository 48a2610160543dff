import type { ApprovalRequest, Attachment, Envelope, InnerCall } from "../base/envelope.js";
import type { Checkout } from "../base/files/paths.js";
import type { Trash } from "../base/files/trash.js";
import type { JsonObject } from "../base/formats/json.js";
import type { Git } from "../base/git/git.js";
import type { Launch } from "../base/process/process.js";
import type { ProgressAmount } from "../base/progress-amount.js";
import type { Settings } from "../base/settings/schema.js";
import type { TraceContext } from "../base/trace-context.js";
import type { UnmetNeed } from "../catalog/availability.js";
import type { Catalog } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";
import type { Effect } from "../policy/effects.js";
import type { SandboxRequest } from "../policy/sandbox/request.js";
import type { Approval } from "../store/approval-records.js";
import type { Store } from "../store/records.js";
import type { TaskServices, Workplace } from "../tasks/services.js";

export interface InnerResult {
  envelope: Envelope;
  call: InnerCall;
}

/** Something that a tool keeps between calls, such as a browser. */
export interface Resource {
  /** Called when the task whose worktree is at `root` ends. */
  leave?(root: string): Promise<void>;
  /** Called when the portal closes. */
  close?(): Promise<void>;
}

/** What every tool is given, including a repository's own TypeScript tools. */
export interface ToolContext {
  /** The absolute path of the checkout that the call works in. */
  root: string;
  /** Aborts on a timeout or a cancellation. */
  signal: AbortSignal;
  /** Reports the progress of a long call to the caller. */
  progress(message: string): void;
  /** Adds text to the envelope's `stderr`. */
  log(text: string): void;
  attach(attachment: Attachment): void;
}

/**
 * Access to one checkout and to the portal's services. It exists without a call, so steering and the console use it
 * too. A built-in tool's `plan` and `footprint` get only this context, because they run before policy has decided.
 */
export interface CheckoutContext extends Omit<ToolContext, "attach"> {
  /** Reports the progress of a long call. An MCP host also gets `amount`, as numbers. */
  progress(message: string, amount?: ProgressAmount): void;
  checkout: Checkout;
  /** The id of the task that the checkout belongs to, or null outside a task. */
  task: string | null;
  /** The checkout's task. Outside a task, it holds only the checkout's path. */
  workplace: Workplace;
  /** Whether the call is a person's own, from the console or one of toolcrib's commands. */
  isPerson: boolean;
  /** The request that this call carries out in the background, after a person's yes. */
  approved: Approval | undefined;
  /** The checkout that settings and tool definitions are read from. */
  mainCheckout: string;
  settings: Settings;
  store: Store;
  git: Git;
  trash: Trash;
  taskServices: TaskServices;
  catalog: { current(): Promise<Catalog>; find(name: string): Promise<ToolEntry> };
  /** Returns what `tool` is missing on this machine, such as a token or a program, or undefined if it can run. */
  lacks(tool: ToolEntry): Promise<UnmetNeed | undefined>;
  /** The secret values that `mask` hides. `mask` also hides anything that looks like a token. */
  secrets(): string[];
  /** Hides secrets in text that is about to be stored or shown. */
  mask(text: string): string;
  /**
   * Registers more secrets, beyond those in the environment. `mask`, the call's result and its trace then hide them.
   */
  hide(secrets: string[]): void;
  /** Returns the resource that this portal keeps under `name`, and creates it on first use. */
  resource<T extends Resource>(name: string, create: () => T): T;
  /**
   * Runs `action` while holding this checkout's lock called `name`. The lock also excludes calls in other processes.
   */
  exclusively<T>(name: string, action: () => T | Promise<T>): Promise<T>;
}

/** What a built-in tool's `preview` and `run` are given. */
export interface BuiltinContext extends CheckoutContext, Pick<ToolContext, "attach"> {
  traceId: string;
  /** Who is calling. `session` is the same object for all calls of one connection, and absent if each call stands alone. */
  caller: { name: string; session: object | undefined };
  /** Who has approved the call. Null if policy asked nobody. */
  approvedBy: string | null;
  /** The effect that policy found this call to have. */
  effect: Effect;
  /** What the caller has asked for beyond the usual sandbox. By the time of `run`, it has been granted. */
  requested: SandboxRequest;
  /** Starts a program as policy has decided. Pass it to every process that runs the repository's code. Undefined in a preview. */ launch:
    | Launch
    | undefined;
  /** Stops the clock of the call's timeout, as while a person is asked. Returns a function that starts it again. */
  pauseTimeout(): () => void;
  /** The ids that an MCP server needs in order to continue this call's OpenTelemetry trace. */
  traceContext(): TraceContext | undefined;
  /** Records that the caller works in `task`. Until `leave`, a call that needs a checkout must then name a task. */
  enter(task: string): void;
  leave(task: string): void;
  /** Reports how many bytes were dropped from `data.text` because it was too long, so that the envelope can say so. */
  dropped(bytes: number): void;
  calls: {
    /**
     * Makes a nested call in the same task. Policy decides it, and it is traced as a child of this call. The tool needs
     * the trait `makesCalls`.
     */
    inner(request: JsonObject): Promise<InnerResult>;
    /**
     * Truncates `envelopes` so that together they fit in one result, leaving room for the approval request `beside`.
     */
    share(envelopes: Envelope[], beside?: ApprovalRequest): Promise<Envelope[]>;
    /** Waits for another call, whose envelope then becomes this call's answer. */
    waitFor(traceId: string): Promise<object>;
    /** Cancels another call. Returns whether this portal was running it. */
    cancel(traceId: string): boolean;
  };
}
