import { $RefParser } from "@apidevtools/json-schema-ref-parser";
import pLimit from "p-limit";
import { messageOf, ToolError } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { readJsonc } from "../../base/formats/jsonc.js";
import type { Problem } from "../../base/formats/small-text.js";
import { clip } from "../../base/text.js";

const FILES_AT_ONCE = 6;
const MAX_CHAIN = 50;

/** An OpenAPI document, with the files that it refers to. */
export interface Document {
  root: JsonObject;
  isSwagger: boolean;
  /** Returns what `node` refers to, or `node` itself if it has no `$ref`. Throws if the reference leads nowhere. */
  follow(node: unknown): JsonObject;
}

/** Parses JSON here, since it may have comments. Any other text is left for the library's YAML parser. */
function parseIfJson(text: string): unknown {
  if (!/^\s*(\{\s*("|\/[/*])|\/[/*])/.test(text)) return text;
  const problems: Problem[] = [];
  const data = tryParseJson(text) ?? readJsonc("", text, problems)?.data;
  if (data) return data;
  throw new Error(problems.map(({ line, message }) => `line ${line}: ${message}`).join());
}

/** Notes the file that each reference in `value` is written in. Also applies YAML's merge keys, which the library keeps. */
function locateReferences(value: unknown, file: string, fileOf: Map<object, string>): void {
  if (typeof value !== "object" || value === null || fileOf.has(value)) return;
  fileOf.set(value, file);
  for (const child of Object.values(value)) locateReferences(child, file, fileOf);
  if (!isObject(value) || !("<<" in value)) return;
  Object.assign(value, ...[value["<<"]].flat().reverse(), { ...value });
  delete value["<<"];
}

const withoutHash = (address: string) => address.replace(/#.*/s, "");

/** Loads the document at `spec` with `read`. A file that cannot be read fails only the references to it. */
export async function loadDocument(spec: URL, read: (url: URL) => Promise<string>): Promise<Document> {
  // The library treats a file URL as a path, so give it URLs of another scheme, which it leaves alone.
  const disguised = spec.href.replace(/^file:/, "local:");
  const failures = new Map<string, unknown>();
  const limit = pLimit(FILES_AT_ONCE);
  const resolver = {
    canRead: true,
    read: ({ url }: { url: string }) =>
      limit(async () => parseIfJson(await read(new URL(url.replace(/^local:/, "file:"))))).catch((error: unknown) => {
        failures.set(url, error);
        throw error;
      }),
  };
  const parser = new $RefParser();
  const options = {
    continueOnError: true,
    resolve: { file: false, http: false, resolver },
    parse: { json: false, yaml: { canParse: true }, text: false, binary: false },
  };
  // With `continueOnError`, the library reports all failures at the end, and keeps what it could read.
  await parser.resolve(disguised, options).catch(() => {});
  const files: JsonObject = { ...parser.$refs.values() };
  const whyUnread = (file: string) => {
    const error = failures.get(file) ?? files[file];
    return error instanceof Error ? error : undefined;
  };
  const [first = disguised] = Object.keys(files);
  const root: unknown = files[first];
  const failure = whyUnread(first);
  if (failure)
    throw failure instanceof ToolError
      ? failure
      : new Error(failure.message.replace(`Error parsing ${first}: `, "").split("\n")[0]);
  if (!isObject(root) || !/^(2|3\.[0-2])(\.|$)/.test(String(root.openapi ?? root.swagger).replace(/^3$/, "3.0")))
    throw new Error('it is no Swagger 2.0 or OpenAPI 3 document, since it has no "swagger" or "openapi" version');
  const fileOf = new Map<object, string>();
  for (const [file, value] of Object.entries(files)) locateReferences(value, file, fileOf);

  function targetOf(node: JsonObject, reference: string): JsonObject {
    const address = URL.parse(reference, fileOf.get(node) ?? first)?.href ?? "";
    let reason = whyUnread(withoutHash(address))?.message.split("\n")[0];
    try {
      const target: unknown = reason ? undefined : parser.$refs.get(address);
      if (isObject(target)) return target;
      if (target === true) return {};
    } catch (error) {
      reason = error instanceof RangeError ? messageOf(error) : undefined;
    }
    throw new Error(`the $ref "${clip(reference, 200)}" cannot be followed: ${reason ?? "it points to nothing"}`);
  }

  const followed = new Map<object, JsonObject>();
  function follow(node: unknown, hops = 0): JsonObject {
    if (!isObject(node)) return {};
    if (typeof node.$ref !== "string") return node;
    if (hops > MAX_CHAIN) throw new Error(`the $ref "${clip(node.$ref, 200)}" only leads back to itself`);
    const target = followed.get(node) ?? follow(targetOf(node, node.$ref), hops + 1);
    followed.set(node, target);
    return target;
  }

  return { root, isSwagger: root.openapi === undefined, follow: (node) => follow(node) };
}
