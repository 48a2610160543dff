import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { ToolError } from "../../base/errors.js";
import { type Checkout, locate, statExistingFile } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import { formatBytes, MIB } from "../../base/text.js";
import { type Body, isFormType, isJsonType, isMultipartType } from "./binding.js";
import { formPairs, joinPairs, plainText } from "./styles.js";

const MAX_FILE_BYTES = 100 * MIB;

/** A request's body, and how a preview shows it. */
export interface Payload {
  content: Blob | FormData;
  shown: string;
}

const isRaw = ({ mediaType }: Body) => ![isJsonType, isFormType, isMultipartType].some((test) => test(mediaType));

/** The files of the checkout that a body sends. */
export function pathsIn(body: Body | undefined, value: unknown): string[] {
  if (!body) return [];
  const files = isRaw(body) ? [value] : (body.files ?? []).flatMap((name) => isObject(value) && value[name]);
  return files.flatMap((file) => (isObject(file) && typeof file.path === "string" ? file.path : []));
}

/** Reads a file that the caller gave as `{path}` or as text. Its hash is shown, so an approval holds for that content alone. */
async function fileOf(value: unknown, field: string, checkout: Checkout, mediaType = "application/octet-stream") {
  if (!isObject(value))
    return { file: new File([plainText(value)], field, { type: mediaType }), shown: plainText(value) };
  const place = locate(checkout, String(value.path));
  if (statExistingFile(place).size > MAX_FILE_BYTES)
    throw new ToolError("TOO_LARGE", `${place.path} is over ${formatBytes(MAX_FILE_BYTES)}.`, {
      next: "Send a smaller file.",
    });
  const bytes = await readFile(place.absolute);
  const file = new File([bytes], String(value.name ?? basename(place.path)), { type: String(value.type ?? mediaType) });
  return {
    file,
    shown: `the file ${place.path} (${formatBytes(bytes.length)}, SHA-256 ${sha256(bytes).slice(0, 32)})`,
  };
}

/** An object's part must say that it is JSON. Only a `File` can have a type, and one with no name is sent as a field. */
const fieldPart = (value: unknown) =>
  isObject(value) ? new File([plainText(value)], "", { type: "application/json" }) : plainText(value);

async function multipart({ files = [], encoding = {} }: Body, fields: [string, unknown][], checkout: Checkout) {
  const content = new FormData();
  const lines: string[] = [];
  for (const [name, value] of fields) {
    const style = encoding[name];
    if (style && !files.includes(name)) {
      for (const pair of formPairs(name, value, style)) {
        const [key = "", text = ""] = pair.map(decodeURIComponent);
        content.append(key, text);
        lines.push(`${key}: ${text}`);
      }
      continue;
    }
    for (const item of [value].flat()) {
      const part = files.includes(name) ? await fileOf(item, name, checkout) : undefined;
      content.append(name, part?.file ?? fieldPart(item));
      lines.push(`${name}: ${part?.shown ?? plainText(item)}`);
    }
  }
  return { content, shown: lines.join("\n") };
}

/** Encodes the `body` of a tool's input as its operation's media type. */
export async function payloadOf(body: Body, value: unknown, checkout: Checkout): Promise<Payload> {
  const { mediaType: type, encoding = {} } = body;
  if (isJsonType(type))
    return { content: new Blob([JSON.stringify(value)], { type }), shown: JSON.stringify(value, null, 2) };
  if (isRaw(body)) {
    const { file, shown } = await fileOf(value, "body", checkout, type);
    return { content: file, shown };
  }
  // A form cannot say null, and an empty text would be a value.
  const fields = Object.entries(isObject(value) ? value : {}).filter(([, item]) => item !== null);
  if (isMultipartType(type)) return multipart(body, fields, checkout);
  // Unless the document says otherwise, an object in a form is sent as JSON.
  const pairs = fields.flatMap(([name, item]) =>
    formPairs(name, item, encoding[name] ?? (isObject(item) ? { style: "json" } : {})),
  );
  const shown = fields.map(([name, item]) => `${name}: ${plainText(item)}`).join("\n");
  return { content: new Blob([joinPairs(pairs)], { type }), shown };
}
