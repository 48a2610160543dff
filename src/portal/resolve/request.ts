import { ToolError } from "../../base/errors.js";
import { extend } from "../../base/extend.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import type { Catalog } from "../../catalog/catalog.js";
import { MAX_TIMEOUT_SECONDS, type ToolEntry } from "../../catalog/entry.js";
import { propertiesOf } from "../../catalog/schema/json-schema.js";
import { signatureOf } from "../../catalog/schema/signature.js";
import { validate, validInput } from "../../catalog/schema/validate.js";
import type { SandboxRequest } from "../../policy/sandbox/request.js";
import { NO_REQUEST, readSandboxRequest, SANDBOX_FIELDS, withSandboxFields } from "../../policy/sandbox/request.js";
import type { LoadedTool } from "../../sources/source.js";
import { runnerOf } from "../../sources/sources.js";
import { CALL, GET_STEERING } from "../surface.js";

export interface CallSettings {
  /** A task's id, or "none" for the main checkout. */
  taskSession?: string | undefined;
  /** In seconds. */
  timeout?: number | undefined;
  dryRun?: boolean | undefined;
  requestId?: string | undefined;
}

export interface Request extends CallSettings {
  entry: ToolEntry;
  tool: LoadedTool;
  input: JsonObject;
  requested: SandboxRequest;
}

const USAGE = '{"tool": "NAME", "input": {…}}, and optionally taskSession, timeout, dryRun and requestId beside them';

/** The schema of `call`, with limits added. `input` is left to the tool's own schema, which gives better errors. */
const ARGUMENTS: JsonObject = {
  ...CALL.inputSchema,
  properties: {
    ...CALL.inputSchema.properties,
    input: {},
    timeout: { type: "number", exclusiveMinimum: 0, maximum: MAX_TIMEOUT_SECONDS },
    requestId: { type: "string", maxLength: 200 },
  },
};

/** A call's arguments before validation. If the call fails validation, its trace shows these. */
export interface Sent {
  tool: string | undefined;
  input: unknown;
  fields: JsonObject | undefined;
}

export function asSent(raw: unknown): Sent {
  const parsed = typeof raw === "string" ? tryParseJson(raw) : raw;
  const fields = isObject(parsed) ? parsed : undefined;
  return { tool: typeof fields?.tool === "string" ? fields.tool : undefined, input: fields?.input, fields };
}

/**
 * Joins validation errors into one message. For a field on the wrong level, such as `timeout` inside `input`, it says
 * where the field belongs in place of "is not a known field".
 */
function withMisplaced(faults: string[], fields: JsonObject, input: unknown, entry: ToolEntry): string {
  const own = propertiesOf(entry.inputSchema);
  const outer = propertiesOf(ARGUMENTS);
  const misplaced = (object: unknown, here: JsonObject, there: JsonObject) =>
    Object.keys(isObject(object) ? object : {}).filter((key) => !Object.hasOwn(here, key) && Object.hasOwn(there, key));
  const inward = misplaced(fields, outer, own);
  const outward = misplaced(input, own, outer).filter((key) => key !== "input");
  const explained = [...inward, ...outward].flatMap((key) => [`${key} is not a known field.`, `${key} is required.`]);
  return [
    ...faults
      .flatMap((fault) => fault.split(/(?<=[.?]) (?!Did you)/))
      .filter((fault) => !explained.some((start) => fault.startsWith(start))),
    ...(inward.length > 0 ? [`Put ${inward.join(" and ")} inside input.`] : []),
    ...(outward.length > 0 ? [`Put ${outward.join(" and ")} beside input, not in it.`] : []),
  ].join(" ");
}

/** Finds and loads a tool. If it forwards this input to another tool, the result is that tool with its input. */
async function loadTool(name: string, input: unknown, find: Catalog["find"]) {
  const entry = await find(name);
  const tool = await runnerOf(entry).load(entry);
  const fields = tool.forward && typeof input === "string" ? tryParseJson(input) : input;
  const forwarded = isObject(fields) ? tool.forward?.(fields) : undefined;
  if (!forwarded) return { entry, tool, input };
  const target = await find(forwarded.tool);
  return { entry: target, tool: await runnerOf(target).load(target), input: forwarded.input };
}

/**
 * Validates a tool's input, and reads its `hosts` and `sandbox`. If the tool's schema is the repository's own, those two are
 * taken out of the input first, unless the schema has a field of that name.
 */
function validWithRequest(
  entry: ToolEntry,
  { sandboxFields }: LoadedTool,
  given: unknown,
): Pick<Request, "input" | "requested"> {
  const fields = typeof given === "string" ? tryParseJson(given) : given;
  const isAdded = (name: string) =>
    Object.hasOwn(SANDBOX_FIELDS, name) && !Object.hasOwn(propertiesOf(entry.inputSchema), name);
  if (sandboxFields !== "added" || !isObject(fields) || !Object.keys(fields).some(isAdded)) {
    const input = validInput(entry, given);
    return { input, requested: sandboxFields === "declared" ? readSandboxRequest(input) : NO_REQUEST };
  }
  const pick = (wanted: boolean) =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => isAdded(name) === wanted));
  const added = validInput({ name: entry.name, inputSchema: withSandboxFields({ type: "object" }) }, pick(true));
  return { input: validInput(entry, pick(false)), requested: readSandboxRequest(added) };
}

/** Finds the tool and validates the whole call, so that one reply lists every error, inside and outside `input`. */
export async function parseRequest(
  { tool: name, input: given, fields }: Sent,
  find: Catalog["find"],
): Promise<Request> {
  if (!fields)
    throw new ToolError("VALIDATION_ERROR", "The arguments must be a JSON object.", { next: `Send ${USAGE}.` });
  const { value, faults } = validate({ ...fields, input: undefined }, ARGUMENTS);
  if (name === undefined) throw new ToolError("VALIDATION_ERROR", faults.join(" "), { next: `Send ${USAGE}.` });

  if (name === GET_STEERING.name)
    throw new ToolError("UNKNOWN_TOOL", "get_steering is not run through call.", {
      next: "Use it directly, as an MCP tool.",
    });
  const { entry, tool, input } = await loadTool(name, given, find);
  let next: string | undefined;
  try {
    const valid = validWithRequest(entry, tool, input);
    // The cast is safe: without faults, `value` matches the ARGUMENTS schema.
    if (faults.length === 0)
      return extend(value as CallSettings, { entry, tool, input: valid.input, requested: valid.requested });
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    if (faults.length === 0) next = error.next;
    faults.push(error.message);
  }
  throw new ToolError("VALIDATION_ERROR", withMisplaced(faults, fields, input, entry), {
    next: next ?? `Send ${USAGE}. The input: ${signatureOf(entry)}`,
  });
}
