import { basename, join } from "node:path";
import { escape as encodeUri } from "node:querystring";
import { writeAtomically } from "../../base/files/atomic.js";
import { entryAt } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { gitIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import { secretValuesIn } from "./file-values.js";
import { isSecretFile, mayBeSecretFile } from "./secret-files.js";
import { MIN_SECRET_LENGTH, PRIVATE_KEY_START } from "./secrets.js";

const MAX_FILES = 200;
const MAX_VALUES = 1000;
/** Searching a large repository takes seconds, so its answer is used again for this long. */
const CACHE_MS = 3_600_000;
const MIN_LINE_LENGTH = 16;

export function valuesOf(path: string, text: string): string[] {
  const name = basename(path);
  const keyLines = PRIVATE_KEY_START.test(text) ? (text.match(/^[A-Za-z\d+/]{40,}=*$/gm) ?? []) : [];
  // A file such as `master.key` is nothing but its secret.
  const whole =
    isSecretFile(path) && !/env/i.test(name) && /^[\w+/.-]{16,500}=*$/.test(text.trim()) ? [text.trim()] : [];
  const passwords = /pgpass|htpasswd/.test(name) ? (text.match(/(?<=:)[^:\n]{8,}$/gm) ?? []) : [];
  const values = secretValuesIn(text, MIN_SECRET_LENGTH, /^\.?secrets?\b/i.test(name));
  const lines = values.flatMap((value) =>
    value.split("\n").filter((line) => line === value || (line.length >= MIN_LINE_LENGTH && !line.startsWith("-----"))),
  );
  return [...keyLines, ...whole, ...passwords, ...lines];
}

/** The positions of those `values` that stand in an ordinary file of the main checkout's last commit. They are no secret. */
export async function publicAmong(values: string[], mainCheckout: string): Promise<number[]> {
  const search = [
    "grep",
    "-I",
    "-z",
    "--no-color",
    "--no-line-number",
    "--no-column",
    "--fixed-strings",
    "-f",
    "-",
    "HEAD",
  ];
  const result = await gitIn(mainCheckout)
    .attempt(search, { stdin: values.join("\n"), env: { GIT_NO_LAZY_FETCH: "1" } })
    .catch(() => undefined);
  const lines = [...(result?.stdout.text ?? "").matchAll(/^HEAD:([^\0\n]*)\0(.*)/gm)];
  const ordinary = lines
    .flatMap(([, path = "", line = ""]) => (isSecretFile(path) || mayBeSecretFile(path) ? [] : line))
    .join("\n");
  return values.flatMap((value, index) => (ordinary.includes(value) ? index : []));
}

const inJson = (value: string) => JSON.stringify(value).slice(1, -1);
/** Python writes JSON with an escape for every character beyond ASCII. */
const asAscii = (json: string) =>
  json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Reads the secrets in `files`, each also as it is written in JSON and in a URL. It never fails. */
export async function readSecretFiles(
  root: string,
  files: string[],
  mainCheckout: string,
  cacheFolder: string,
): Promise<string[]> {
  const found = files.slice(0, MAX_FILES).flatMap((file) => valuesOf(file, readSmallText(root, file, []) ?? ""));
  const values = [...new Set(found)].slice(0, MAX_VALUES);
  if (values.length === 0) return [];
  const file = join(cacheFolder, "public-values", sha256(values.join("\n")).slice(0, 32));
  const isCached = Date.now() - (entryAt(file)?.mtimeMs ?? 0) < CACHE_MS;
  const known = isCached
    ? (readSmallText("", file, [])?.match(/\d+/g) ?? []).map(Number)
    : await publicAmong(values, mainCheckout);
  try {
    if (!isCached) writeAtomically(file, known.join(" "), { secret: true });
  } catch {
    // A read must work on a full or read-only disk too.
  }
  const secrets = values.filter((_value, index) => !known.includes(index));
  return [...new Set(secrets.flatMap((value) => [value, inJson(value), asAscii(inJson(value)), encodeUri(value)]))];
}
