import { isObject } from "../base/formats/json.js";
import { BadDeclaration } from "../catalog/bad-declaration.js";
import { MAX_TIMEOUT_SECONDS } from "../catalog/entry.js";

/**
 * Normalises a source's name: `@org/docs` becomes `org_docs`. The result has no dot, so the first dot in a tool's name
 * always ends the source's name.
 */
export const sourceName = (written: string): string =>
  written
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[^\w-]+/g, "_")
    .replace(/^[_-]+|_+$/g, "")
    .slice(0, 60);

export const badValue = (key: string, what: string, fix: string) =>
  new BadDeclaration([key], `${key} must be ${what}.`, fix);

export function textOf(key: string, value: unknown): string {
  if (typeof value === "object") throw badValue(key, "text", "Put it in quotes.");
  return String(value);
}

export function mapOf(key: string, value: unknown): Record<string, string> {
  if (!isObject(value)) throw badValue(key, "an object", 'Write it like {"NAME": "value"}.');
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(
    given.map(([name, item]) => [name.trim(), textOf(key, Array.isArray(item) ? item.join(" ") : item)]),
  );
}

export function secondsOf(key: string, value: unknown): number {
  const seconds = typeof value === "object" || value === "" ? Number.NaN : Number(value);
  if (key === "idle" ? seconds >= 0 && seconds <= 1e6 : seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds;
  throw badValue(
    key,
    `a number of seconds, up to ${MAX_TIMEOUT_SECONDS}`,
    "If it is in milliseconds, divide it by 1000.",
  );
}

export const listOfTexts = (key: string, value: unknown): string[] => [value].flat().map((item) => textOf(key, item));
