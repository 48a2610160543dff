import { isObject } from "../../base/formats/json.js";

/** Keeps the fields that `paths` name, such as `user.name`. A list keeps them in each of its items. */
export function pickFields(value: unknown, paths: string[], found: Set<string>, above = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => pickFields(item, paths, found, above));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).flatMap(([key, field]) => {
    const path = above + key;
    const isWanted = paths.includes(path);
    const deeper = paths.filter((each) => each.startsWith(`${path}.`));
    if (isWanted) for (const each of [path, ...deeper]) found.add(each);
    if (isWanted) return [[key, field] as const];
    return deeper.length > 0 ? [[key, pickFields(field, deeper, found, `${path}.`)] as const] : [];
  });
  return Object.fromEntries(kept);
}

/** The paths of a value's fields, down to `depth` levels. */
export function fieldPaths(value: unknown, depth: number): string[] {
  const object = Array.isArray(value) ? value.find(isObject) : value;
  if (!isObject(object) || depth === 0) return [];
  const inner = Object.entries(object).flatMap(([key, field]) =>
    fieldPaths(field, depth - 1).map((path) => `${key}.${path}`),
  );
  return [...Object.keys(object), ...inner];
}
