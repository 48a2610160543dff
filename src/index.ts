import * as z from "zod";
import type { Envelope, Preview } from "./base/envelope.js";
import type { CallOptions } from "./portal/call.js";
import { openPortal } from "./portal/portal.js";
import type { CallSettings } from "./portal/resolve/request.js";
import type { Tool } from "./tools/define.js";
import type { ToolContext } from "./tools/tool-context.js";
import type { BuiltinName, DataOf, InputOf } from "./tools/types.js";

export type { Attachment, Truncation } from "./base/envelope.js";
export { type ErrorCode, ToolError } from "./base/errors.js";
export type { Effect } from "./policy/effects.js";
export type { BuiltinName, CallOptions, DataOf, Envelope, InputOf, Preview, Tool, ToolContext };
export { z };

/** Declares one of a repository's own tools: the default export of a file in `.toolcrib/tools`. */
export function defineTool<const Name extends string, Schema extends z.ZodType, Data>(
  tool: Tool<Name, Schema, Data, ToolContext>,
): Tool<Name, Schema, Data, ToolContext> {
  return tool;
}

/** Any string is allowed. The `& {}` keeps editors suggesting the names of the built-in tools. */
export type ToolName = BuiltinName | (string & {});

/** `input` may be left out only if the tool requires no field. */
type InputField<Input> = Record<never, never> extends Input ? { input?: Input } : { input: Input };

export type CallRequest<Name extends ToolName> = CallSettings & { tool: Name } & InputField<InputOf<Name>>;

export interface Workspace {
  /** The Markdown that `get_steering` returns. */
  getSteering(request?: { taskSession?: string | undefined }): Promise<string>;
  /** Runs a tool. A failed call does not reject: it resolves with `status: "error"`. */
  call<Name extends ToolName>(
    request: CallRequest<Name> & { dryRun?: false | undefined },
    options?: CallOptions,
  ): Promise<Envelope<DataOf<Name>>>;
  call<Name extends ToolName>(
    request: CallRequest<Name> & { dryRun: true },
    options?: CallOptions,
  ): Promise<Envelope<Preview>>;
  call<Name extends ToolName>(
    request: CallRequest<Name>,
    options?: CallOptions,
  ): Promise<Envelope<DataOf<Name> | Preview>>;
  /** Stops the calls in flight, and writes out their traces. */
  close(): Promise<void>;
}

/** Opens the git repository that contains `cwd`. Outside git, opens the folder `cwd` itself. */
export async function openWorkspace({ cwd = process.cwd() }: { cwd?: string } = {}): Promise<Workspace> {
  const portal = openPortal(cwd);
  const call = (request: unknown, options?: CallOptions) => portal.call(request, { ...options, caller: "library" });
  return {
    getSteering: (request) => portal.steering(request),
    // The portal is untyped: it accepts any request. The overloads of `call` give each tool its types.
    call: call as Workspace["call"],
    close: () => portal.close(),
  };
}

/** Connects to a `toolcrib serve --http` server at `url`. Rejects if none is there, or if it refuses the token. */
export async function connect(url: string | URL, options: { token: string | undefined }): Promise<Workspace> {
  const client = new (await import("./apps/http/client.js")).Client(url, options?.token);
  await client.check();
  const call = (request: unknown, options?: CallOptions) => client.call(request, options);
  return {
    getSteering: (request) => client.steering(request?.taskSession),
    // The client is untyped: it accepts any request. The overloads of `call` give each tool its types.
    call: call as Workspace["call"],
    close: () => client.close(),
  };
}
