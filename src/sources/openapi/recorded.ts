import { join } from "node:path";
import { isListOfObjects, isObject, type JsonObject } from "../../base/formats/json.js";
import type { Repository } from "../../base/git/repository.js";
import { sha256 } from "../../base/hash.js";
import { stateFolder } from "../../base/state-folders.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { type ApiConfig, effectOf, isIncluded } from "./api-config.js";
import { namesOf, type OperationTool } from "./binding.js";

export const specHash = ({ spec }: ApiConfig): string => sha256(spec).slice(0, 8);

/** Where the operations of a person's own API are recorded, in the form of a manifest. */
export const localManifestOf = (repository: Repository, { name }: ApiConfig): string =>
  join(stateFolder(repository), "apis", `${name}.manifest.json`);

function isOperationOf(api: string, spec: string, tool: JsonObject): tool is JsonObject & OperationTool {
  const { name, description, inputSchema, binding } = tool;
  if (!isObject(binding) || binding.api !== api || binding.spec !== spec) return false;
  const texts = [description, binding.method, binding.server, binding.path];
  const isWhole = texts.every((text) => typeof text === "string") && isListOfObjects(binding.parameters);
  return isWhole && isObject(inputSchema) && String(name).startsWith(`${api}.`);
}

/**
 * An API's operations among the tools of a manifest. What the config decides is taken from the config, and only the
 * fields that a document could have supplied are kept.
 */
export function recordedOperations(config: ApiConfig, tools: JsonObject[]): OperationTool[] {
  const spec = specHash(config);
  return tools
    .filter((tool) => isOperationOf(config.name, spec, tool))
    .filter((tool) => isIncluded(config, namesOf(tool)))
    .map(({ name, description, inputSchema, binding, notes, keywords }) => ({
      name,
      category: config.name,
      description,
      inputSchema,
      effect: effectOf(config, binding.method, namesOf({ name, binding })),
      binding: { ...binding, kind: "openapi" },
      timeout: config.timeout ?? DEFAULT_TIMEOUT_SECONDS,
      ...(typeof notes === "string" && { notes }),
      ...(typeof keywords === "string" && { keywords }),
    }));
}
