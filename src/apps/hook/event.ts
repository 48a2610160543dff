import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { locateRepository, type Repository } from "../../base/git/repository.js";
import { RUN_ROOT, RUN_VARIABLE } from "../../base/process/environment.js";
import { stateFolder } from "../../base/state-folders.js";
import type { Host } from "../../hosts/host.js";
import type { HookInput, Moment, ToolHooks, Twin } from "../../hosts/tool-hooks.js";
import { hostOfThisHook } from "../../tasks/agents/host-process.js";
import { Session, type SessionState } from "../../tasks/agents/sessions.js";
import { isSearch, secretFileSearched } from "./search.js";

/** Ends a refusal that is due to a fault, so that nobody is locked out. */
export const WAY_OUT =
  " If this lasts, tell the user: toolcrib doctor says more, and starting the host with TOOLCRIB_HOOKS=off turns these checks off.";

/** One run of a hook: what the host has said, and the repository and session that it is about. */
export interface HookEvent extends HookInput {
  host: Host;
  hooks: ToolHooks;
  moment: Moment;
  /** The host's input as it came. */
  raw: JsonObject;
  cwd: string;
  /** The checkout that the session was started in. */
  repository: Repository;
  stateFolder: string;
  session: Session;
  /** The task in which the host runs unattended. The hook then takes the place of the host's prompts. */
  runTask: string | undefined;
  setState(state: SessionState["state"], approvalId?: string): void;
}

/** A call of a host's own tool, with the name and the input of its built-in twin. */
export interface HostCall {
  tool: Twin["tool"];
  input: Record<string, string>;
}

/** The repository of the first folder that is in one. A host's shell may have moved elsewhere, and its hook with it. */
export function repositoryOf(folders: unknown[]): Repository {
  for (const folder of folders) {
    const repository =
      typeof folder === "string" && folder && existsSync(folder) ? locateRepository(folder) : undefined;
    if (repository?.git) return repository;
  }
  return locateRepository(".");
}

/** Undefined if the input is not what this host is known to send. */
export function readEvent(host: Host, hooks: ToolHooks, moment: Moment, raw: unknown): HookEvent | undefined {
  if (!isObject(raw)) return undefined;
  const input = hooks.read(raw);
  const isAboutTool = moment === "before" || moment === "after" || moment === "failed";
  if (isAboutTool && typeof input.tool !== "string") return undefined;
  const repository = repositoryOf([process.env[RUN_ROOT], process.env[hooks.projectVariable ?? ""], ".", input.cwd]);
  const folder = stateFolder(repository);
  const id = typeof input.session === "string" ? input.session : `process-${process.ppid}`;
  const session = Session.of(folder, host.id, id);
  return {
    ...input,
    // Some hosts send a tool's arguments as JSON in a string.
    args: (typeof input.args === "string" && input.args.startsWith("{") && tryParseJson(input.args)) || input.args,
    host,
    hooks,
    moment,
    raw,
    cwd: resolve(typeof input.cwd === "string" ? input.cwd : "."),
    repository,
    stateFolder: folder,
    session,
    runTask: process.env[RUN_VARIABLE] || undefined,
    setState(state, approvalId) {
      try {
        session.setState({ host: host.id, id, state, at: Date.now(), process: hostOfThisHook(), approvalId });
      } catch {
        // A read must go on, on a full or read-only disk too.
      }
    },
  };
}

export function twinOf({ hooks, tool, args, cwd }: HookEvent): Twin | undefined {
  const twin = typeof tool === "string" && Object.hasOwn(hooks.tools, tool) ? hooks.tools[tool] : undefined;
  return twin && isSearch(twin) && !secretFileSearched(twin, args, cwd) ? undefined : twin;
}

/** The call that an event is about. Undefined for a tool that has no twin, and for arguments that lack the twin's first field. */
export function callOf(event: HookEvent): HostCall | undefined {
  const { args } = event;
  const twin = twinOf(event);
  const searched = twin && isSearch(twin) && secretFileSearched(twin, args, event.cwd);
  if (searched) return { tool: twin.tool, input: { path: searched } };
  const fields = Object.entries(twin?.fields ?? {}).map(
    ([name, own]) => [name, isObject(args) ? args[own] : name === "patch" && args] as const,
  );
  if (!twin || typeof fields[0]?.[1] !== "string" || !fields[0][1]) return undefined;
  const given = fields.flatMap(([name, value]) =>
    typeof value === "string" || value === true ? [[name, String(value)]] : [],
  );
  return { tool: twin.tool, input: Object.fromEntries(given) };
}

/** What the hooks before and after a call both know it by: its id, or else a hash of what it acts on. */
export function keyOf({ callId }: Pick<HookEvent, "callId">, call: HostCall | undefined): string {
  if (typeof callId === "string") return callId.replace(/[^\w-]/g, "_").slice(-80);
  return hashOf(`${call?.tool} ${Object.values(call?.input ?? {})[0]}`);
}

/** A short hash, for which a hook need not load a library. */
export function hashOf(text: string): string {
  let hash = 0;
  for (const character of text.slice(0, 10_000)) hash = (Math.imul(hash, 31) + character.charCodeAt(0)) >>> 0;
  return hash.toString(36);
}
