import { ToolError } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import type { Catalog } from "../../catalog/catalog.js";
import { LONGEST_TIMEOUT_SECONDS, type ToolEntry } from "../../catalog/entry.js";
import { propertiesOf } from "../../catalog/schema/json-schema.js";
import { signatureOf } from "../../catalog/schema/signature.js";
import { validate, validInput } from "../../catalog/schema/validate.js";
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
  input: JsonObject;
}

const SHAPE = '{"tool": "NAME", "input": {…}}, and optionally taskSession, timeout, dryRun and requestId beside them';

/** As advertised, but `input` is left to the tool's own schema, whose errors say more. */
const ARGUMENTS: JsonObject = {
  ...CALL.inputSchema,
  properties: {
    ...CALL.inputSchema.properties,
    input: {},
    timeout: { type: "number", exclusiveMinimum: 0, maximum: LONGEST_TIMEOUT_SECONDS },
    requestId: { type: "string", maxLength: 200 },
  },
};

/** The tool's name and input as they were sent, for the trace of a call that may never get further. */
export function asSent(raw: unknown): { tool: string | undefined; input: unknown; fields: JsonObject | undefined } {
  const parsed = typeof raw === "string" ? tryParseJson(raw) : raw;
  const fields = isObject(parsed) ? parsed : undefined;
  return { tool: typeof fields?.tool === "string" ? fields.tool : undefined, input: fields?.input, fields };
}

/** A field on the wrong side of `input` is an error like any unknown one, but the reply says where it goes instead. */
function withMisplaced(faults: string[], fields: JsonObject, input: unknown, entry: ToolEntry): string {
  const own = propertiesOf(entry.inputSchema);
  const outer = propertiesOf(ARGUMENTS);
  const strays = (object: unknown, here: JsonObject, there: JsonObject) =>
    Object.keys(isObject(object) ? object : {}).filter((key) => !Object.hasOwn(here, key) && Object.hasOwn(there, key));
  const inward = strays(fields, outer, own);
  const outward = strays(input, own, outer).filter((key) => key !== "input");
  const explained = [...inward, ...outward].flatMap((key) => [`${key} is not a known field.`, `${key} is required.`]);
  return [
    ...faults
      .flatMap((fault) => fault.split(/(?<=[.?]) (?!Did you)/))
      .filter((fault) => !explained.some((start) => fault.startsWith(start))),
    ...(inward.length > 0 ? [`Put ${inward.join(" and ")} inside input.`] : []),
    ...(outward.length > 0 ? [`Put ${outward.join(" and ")} beside input, not in it.`] : []),
  ].join(" ");
}

/** `github {operation}` is a call of that operation's own tool, with its schema, effect and rules. */
async function operationOf(entry: ToolEntry, given: unknown, catalog: Pick<Catalog, "find">) {
  if (entry.name !== "github") return { entry, input: given };
  const fields = typeof given === "string" ? tryParseJson(given) : given;
  if (!isObject(fields) || typeof fields.operation !== "string") return { entry, input: given };
  const { operation, ...input } = fields;
  const own = await catalog.find(`github.${operation.replace(/^github\./, "")}`).catch(() => undefined);
  return own?.binding.kind === "builtin" ? { entry: own, input } : { entry, input: { operation } };
}

/** Finds the tool and validates the whole call, so that one reply names every fault, in `input` and around it. */
export async function parseRequest(raw: unknown, catalog: Pick<Catalog, "find">): Promise<Request> {
  const { tool, input: given, fields } = asSent(raw);
  if (!fields)
    throw new ToolError("VALIDATION_ERROR", "The arguments must be a JSON object.", { next: `Send ${SHAPE}.` });
  const { value, faults } = validate({ ...fields, input: undefined }, ARGUMENTS);
  if (tool === undefined) throw new ToolError("VALIDATION_ERROR", faults.join(" "), { next: `Send ${SHAPE}.` });

  if (tool === GET_STEERING.name)
    throw new ToolError("UNKNOWN_TOOL", "get_steering is not run through call.", {
      next: "Use it directly, as an MCP tool.",
    });
  const { entry, input } = await operationOf(await catalog.find(tool), given, catalog);
  let next: string | undefined;
  try {
    const valid = validInput(entry, input);
    // With no faults, `value` has met ARGUMENTS.
    if (faults.length === 0) return Object.assign({}, value as CallSettings, { entry, input: valid });
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    if (faults.length === 0) next = error.next;
    faults.push(error.message);
  }
  throw new ToolError("VALIDATION_ERROR", withMisplaced(faults, fields, input, entry), {
    next: next ?? `Send ${SHAPE}. The input: ${signatureOf(entry)}`,
  });
}
