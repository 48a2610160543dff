import { type ErrorCode, toToolError } from "../base/errors.js";
import type { Action } from "../policy/action.js";
import { decide } from "../policy/decide.js";
import { NO_REQUEST } from "../policy/sandbox/request.js";
import { traitsFor } from "../policy/traits.js";
import { runnerOf } from "../sources/sources.js";
import { actionOf, situationOf } from "./decide.js";
import { asSent, parseRequest } from "./resolve/request.js";
import { resolve } from "./resolve/resolve.js";
import { openContext } from "./services/context.js";
import type { Services } from "./services/services.js";

export interface Explanation {
  tool: string;
  decision: string;
  effect: string;
  sandboxed: boolean;
  rulings: { decision: string; subject: string; because: string }[];
  /** Why the call would fail before policy is asked, e.g. a missing token. */
  unavailable?: string;
}

/** The error codes of a call that only lacks details: its input, or the task to act on. */
const LACKS_DETAILS: ErrorCode[] = ["VALIDATION_ERROR", "TASK_SESSION_REQUIRED"];

/** Explains what policy would decide about a call. If required input is left out, explains the tool in general. */
export async function explainCall(services: Services, raw: unknown): Promise<Explanation> {
  const sent = asSent(raw);
  const opened = await openContext(services, sent.fields?.taskSession);
  const { checkout, task, lacks } = opened.context;
  // Unlike a real call's lookup, this never starts an MCP server.
  const find = (name: string) => services.catalog.find(name);
  const inDetail = async () => actionOf(await resolve(services, opened, await parseRequest(sent, find)));
  const action = await inDetail().catch(async (error: unknown): Promise<Action> => {
    if (sent.input !== undefined || !LACKS_DETAILS.includes(toToolError(error).code)) throw error;
    const entry = await find(sent.tool ?? "");
    const { traits: declared, footprint = { runs: "checkout" } } = await runnerOf(entry).load(entry);
    const traits = traitsFor(declared, {});
    return {
      tool: entry.name,
      effect: entry.effect,
      traits,
      input: {},
      requested: NO_REQUEST,
      footprint,
      checkout,
      task,
    };
  });
  const { decision, effect, confinement, confinesOnlyHooks, rulings } = await decide(
    action,
    situationOf(services, opened),
  );
  // A login check is a command of the repository's, and explaining runs nothing.
  const entry = await find(action.tool);
  const lack = await lacks({ ...entry, needs: { ...entry.needs, login: undefined } });
  return {
    tool: action.tool,
    decision,
    effect,
    sandboxed: confinement !== undefined && !confinesOnlyHooks,
    rulings: rulings.map(({ decision, subject, because }) => ({ decision, subject, because })),
    ...(lack && { unavailable: lack.message }),
  };
}
