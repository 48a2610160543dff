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
import type { Route } from "../sources/mcp/calling.js";
import type { Store } from "../store/records.js";
import type { Workshop } from "../tasks/services.js";
import type { Workplace } from "../tasks/worktree/workplace.js";

export interface InnerResult {
  envelope: Envelope;
  call: InnerCall;
}

/** Something that outlives a call, such as a browser. */
export interface Resident {
  /** The task with that worktree is ending. */
  leave?(root: string): Promise<void>;
  /** The portal is closing. */
  close?(): Promise<void>;
}

/** What every tool is given. */
export interface ToolContext {
  /** The absolute path of the checkout that the call works in. */
  root: string;
  /** Aborts on a timeout or a cancellation. */
  signal: AbortSignal;
  /** Says how a long call is getting on. */
  progress(message: string): void;
  /** Adds to the envelope's `stderr`. */
  log(text: string): void;
  attach(attachment: Attachment): void;
}

/** What a built-in tool is given besides. */
export interface BuiltinContext extends ToolContext {
  checkout: Checkout;
  /** The `taskSession` that the call belongs to. */
  task: string | null;
  /** That task, or else the checkout alone. */
  place: Workplace;
  /** Where settings and tool definitions are read from. */
  mainCheckout: string;
  catalog: { current(): Promise<Catalog>; find(name: string): Promise<ToolEntry> };
  /** What keeps a tool from running here, if anything does. */
  lacks(tool: ToolEntry): Promise<Lack | undefined>;
  settings: Settings;
  store: Store;
  /** As policy has judged this call. */
  readonly effect: Effect | null;
  git: Git;
  /** Present where policy has put this call in the sandbox. Every process that runs foreign code is given it. */
  readonly launch: Launch | undefined;
  /** The same for the repository's code that runs before a call is allowed, such as its preview. */
  inspection(): Promise<Launch | undefined>;
  /** The values that `mask` hides, besides those that look like tokens. */
  readonly secrets: string[];
  /** Hides secrets in text that is about to be stored. */
  mask(text: string): string;
  /** Has `mask`, the result and the trace hide a secret that did not come from the environment. */
  hide(secrets: string[]): void;
  /** What a server needs to continue this call's trace, where calls are exported. */
  traceContext(): TraceContext | undefined;
  /** What this portal keeps under that name, made on first use. */
  resident<T extends Resident>(name: string, create: () => T): T;
  trash: Trash;
  workshop: Workshop;
  /** Notes that the caller now has this task, so that a later call without one is refused. */
  enter(task: string): void;
  leave(task: string): void;
  /** Runs `action` while no other call, in any process, holds the lock of that name for this checkout. */
  exclusively<T>(name: string, action: () => T | Promise<T>): Promise<T>;
  /** Declares that this many bytes of `data.text` were too many to keep, so that the envelope can say so. */
  dropped(bytes: number): void;
  servers: {
    /** The way to one of the other MCP servers, for this call's checkout. */
    route(name: string): Promise<Route>;
  };
  calls: {
    /** Makes a call within this one: in its task, through the same gate, and traced as its child. The result is whole. */
    inner(request: JsonObject, signal?: AbortSignal): Promise<InnerResult>;
    /** Cuts envelopes so that they fit in one result together, `beside` a request for approval if there is one. */
    share(envelopes: Envelope[], beside?: ApprovalRequest): Promise<Envelope[]>;
    /** Waits for another call, whose envelope then stands in for this one's. */
    relay(traceId: string): Promise<object>;
    /** Returns whether this portal was running that call. */
    cancel(traceId: string): boolean;
  };
}
