import { isObject, type JsonObject } from "../../base/formats/json.js";

export type Id = string | number;

export const isId = (id: unknown): id is Id => typeof id === "string" || Number.isSafeInteger(id);

export const hasOnly = (object: JsonObject, keys: string[]) => Object.keys(object).every((key) => keys.includes(key));

/** Whether a value is well formed as the `_meta` of a request. */
export const isMeta = (meta: unknown): meta is JsonObject =>
  isObject(meta) && (meta.progressToken === undefined || isId(meta.progressToken));
