import { messageOf } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { webUrl } from "../../base/network/addresses.js";
import { clip } from "../../base/text.js";
import { toolNamePart } from "../../catalog/entry.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import type { Document } from "./document.js";
import { swaggerServer } from "./swagger.js";

const METHOD = /^(get|head|post|put|patch|delete|options)$/i;
const MAX_OPERATIONS = 20_000;

/** One method of one path, as the document has it. */
export interface Operation {
  /** The part of the tool's name after the API's name. */
  name: string;
  id: string | undefined;
  method: string;
  path: string;
  /** What the document says of this operation, and of all operations of its path. */
  fields: JsonObject;
  pathFields: JsonObject;
}

/**
 * The address of the first of `servers`. If it is at the origin of the document, it is made relative, so that the
 * manifest is the same for everyone who has the API at another address.
 */
export function serverIn(servers: unknown, spec: URL): string | undefined {
  const [first] = listOf(servers);
  if (!isObject(first) || typeof first.url !== "string") return undefined;
  const variables = isObject(first.variables) ? first.variables : {};
  const address = first.url.replace(/\{([^{}]*)\}/g, (whole, name: string) => {
    const variable = variables[name];
    return isObject(variable) ? String(variable.default ?? whole) : whole;
  });
  const url = webUrl(address);
  return url?.origin === spec.origin ? url.pathname : address;
}

export const serverOf = ({ root, isSwagger }: Document, spec: URL): string =>
  serverIn(isSwagger ? [{ url: swaggerServer(root, spec) }] : root.servers, spec) ?? "/";

/** Gives each operation a name of its own: its id if that is free, and otherwise one with its method and path. */
function withNames(operations: Omit<Operation, "name">[], reserved: string[]): Operation[] {
  const taken = new Set(reserved);
  const take = (name: string) => (taken.has(name) || !taken.add(name) ? undefined : name);
  const own = operations.map(({ id }) => id && take(toolNamePart(id)));
  return operations.map((operation, index) => {
    const { id = "", method, path } = operation;
    const words = [toolNamePart(id), method.toLowerCase(), ...path.split(/[^\p{L}\p{N}]+/u)];
    const long = words.filter(Boolean).join("_").slice(0, 120);
    let name = own[index] || take(long);
    for (let count = 2; !name; count++) name = take(`${long}_${count}`);
    return { ...operation, name };
  });
}

/** Lists a document's operations. `reserved` has the names that built-in tools of the same prefix have taken. */
export function operationsOf(document: Document, reserved: string[], report: (fault: string) => void): Operation[] {
  const { root, follow } = document;
  const found = Object.entries(follow(root.paths)).flatMap(([path, item]) => {
    if (path.startsWith("x-")) return [];
    try {
      const pathFields = { ...follow(item), ...(isObject(item) && item) };
      return Object.entries(pathFields)
        .filter(([key]) => METHOD.test(key))
        .flatMap(([key, written]) => {
          const method = key.toUpperCase();
          try {
            if (!isObject(written)) throw new Error("it is not an object");
            const fields = follow(written);
            const { operationId } = fields;
            const id = /string|number/.test(typeof operationId) ? String(operationId).trim() : "";
            return { id: id || undefined, method, path, fields, pathFields };
          } catch (error) {
            report(`${method} ${clip(path, 200)} is left out, because ${messageOf(error)}`);
            return [];
          }
        });
    } catch (error) {
      report(`${clip(path, 200)} is left out, because ${messageOf(error)}`);
      return [];
    }
  });
  if (found.length > MAX_OPERATIONS) throw new Error(`it has over ${MAX_OPERATIONS} operations`);
  return withNames(found, reserved);
}
