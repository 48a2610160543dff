import type { ApprovalRequest, Attachment, Envelope, InnerCall } from "../base/envelope.js";
import type { Checkout } from "../base/files/paths.js";
import type { Trash } from "../base/files/trash.js";
import type { JsonObject } from "../base/formats/json.js";
import type { Git } from "../base/git/git.js";
import type { Launch } from "../base/process/process.js";
import type { Settings } from "../base/settings/schema.js";
import type { TraceContext } from "../base/trace-context.js";
import type { Lack } from "../catalog/availability.js";
import type { Catalog } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";
import type { Effect } from "../policy/effects.js";
import type { Store } from "../store/records.js";
import type { TaskServices } from "../tasks/services.js";
import type { Workplace } from "../tasks/worktree/workplace.js";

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
  /** Tells the caller how a long call is getting on. */
  progress(message: string): void;
  /** Adds to the envelope's `stderr`. */
  log(text: string): void;
  attach(attachment: Attachment): void;
}

/**
 * Access to one checkout and to the portal's services. It needs no call, so steering and the console use it too.
 * A built-in tool's `plan` and `footprint` get only this, since they run before policy has decided.
 */
export interface CheckoutContext extends Omit<ToolContext, "attach"> {
  checkout: Checkout;
  /** The id of the task that the checkout belongs to. */
  task: string | null;
  /** That task, or only the checkout's path if there is none. */
  workplace: Workplace;
  /** The checkout that settings and tool definitions are read from. */
  mainCheckout: string;
  settings: Settings;
  store: Store;
  git: Git;
  trash: Trash;
  taskServices: TaskServices;
  catalog: { current(): Promise<Catalog>; find(name: string): Promise<ToolEntry> };
  /** What keeps a tool from running here, if anything does. */
  lacks(tool: ToolEntry): Promise<Lack | undefined>;
  /** The values that `mask` hides, besides anything that looks like a token. */
  secrets(): string[];
  /** Hides secrets in text that is about to be stored or shown. */
  mask(text: string): string;
  /** Adds secrets that did not come from the environment to those that `mask`, the result and the trace hide. */
  hide(secrets: string[]): void;
  /** The resource that this portal keeps under `name`. It is created on first use. */
  resource<T extends Resource>(name: string, create: () => T): T;
  /** Runs `action` while no other call, in any process, holds the lock of that name for this checkout. */
  exclusively<T>(name: string, action: () => T | Promise<T>): Promise<T>;
}

/** What a built-in tool's `preview` and `run` are given. */
export interface BuiltinContext extends CheckoutContext, ToolContext {
  traceId: string;
  /** The effect that policy found this call to have. */
  effect: Effect;
  /** Present if policy put this call in the sandbox. Pass it to every process that runs the repository's code. */
  launch: Launch | undefined;
  /** What an MCP server needs in order to continue this call's OpenTelemetry trace. */
  traceContext(): TraceContext | undefined;
  /** Notes that the caller now works in this task, so that a later call which names no task is refused. */
  enter(task: string): void;
  leave(task: string): void;
  /** Reports that this many bytes of `data.text` were too many to keep, so that the envelope can say so. */
  dropped(bytes: number): void;
  calls: {
    /** Makes a call inside this one: in the same task, decided by policy, and traced as its child. Needs `makesCalls`. */
    inner(request: JsonObject): Promise<InnerResult>;
    /** Cuts envelopes so that they fit in one result together, `beside` a request for approval if there is one. */
    share(envelopes: Envelope[], beside?: ApprovalRequest): Promise<Envelope[]>;
    /** Waits for another call, whose envelope then becomes this call's answer. */
    waitFor(traceId: string): Promise<object>;
    /** Returns whether this portal was running that call. */
    cancel(traceId: string): boolean;
  };
}
