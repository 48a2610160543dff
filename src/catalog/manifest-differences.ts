import { canonicalJson, isObject, tryParseJson } from "../base/formats/json.js";
import { listPaths } from "../base/text.js";
import { listOf } from "./schema/json-schema.js";

/** Compares the tools of two manifests. Returns phrases such as "added fs.move" and "removed fs.copy". */
export function differences(recorded: string, current: string): string[] {
  const toolsIn = (text: string) => {
    const parsed = tryParseJson(text);
    return new Map(
      listOf(isObject(parsed) && parsed.tools)
        .filter(isObject)
        .map((tool) => [String(tool.name), canonicalJson(tool)]),
    );
  };
  const before = toolsIn(recorded);
  const after = toolsIn(current);
  const names = {
    added: [...after.keys()].filter((name) => !before.has(name)),
    changed: [...after.keys()].filter((name) => before.has(name) && before.get(name) !== after.get(name)),
    removed: [...before.keys()].filter((name) => !after.has(name)),
  };
  return Object.entries(names).flatMap(([how, list]) => (list.length > 0 ? [`${how} ${listPaths(list)}`] : []));
}
