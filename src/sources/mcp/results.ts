import type { Attachment } from "../../base/envelope.js";
import { MAX_IMAGE_BYTES } from "../../base/files/reading/view.js";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { listOf } from "../../catalog/schema/json-schema.js";

export interface BinarySink {
  attach(attachment: Attachment): void;
  /** Stores bytes that cannot be shown to a model as an artifact, and returns the artifact's id. */
  keep(name: string, bytes: Buffer): Promise<string>;
}

/**
 * Converts MCP content blocks or resource contents to an envelope's data. Images and audio are attached if they are
 * small enough. Other binary content is stored, and listed in `files`. Among several blocks, a resource's text comes
 * after a line with its URI.
 */
export async function dataOf(blocks: unknown[], sink: BinarySink): Promise<JsonObject & { text: string }> {
  const texts: string[] = [];
  const links: JsonObject[] = [];
  const files: JsonObject[] = [];
  for (const block of blocks) {
    const inner = isObject(block) && isObject(block.resource) ? block.resource : block;
    const fields: JsonObject = isObject(inner) ? inner : { text: String(inner) };
    const { type, text, uri, name, description, mimeType = "application/octet-stream" } = fields;
    const base64 = "blob" in fields ? fields.blob : fields.data;
    const kind = (["image", "audio"] as const).find((each) => type === each || String(mimeType).startsWith(`${each}/`));
    if (typeof text === "string") texts.push(typeof uri === "string" && blocks.length > 1 ? `[${uri}]\n${text}` : text);
    else if (type === "resource_link") links.push({ uri, name, description, mimeType });
    else if (typeof base64 !== "string") texts.push(JSON.stringify(block));
    else if (kind && (base64.length * 3) / 4 <= MAX_IMAGE_BYTES)
      sink.attach({ type: kind, mimeType: String(mimeType), data: base64 });
    else {
      const bytes = Buffer.from(base64, "base64");
      files.push({ uri, mimeType, bytes: bytes.length, artifactId: await sink.keep(String(uri ?? mimeType), bytes) });
    }
  }
  return { text: texts.join("\n"), ...(links.length > 0 && { links }), ...(files.length > 0 && { files }) };
}

export async function toolData(
  { content, structuredContent }: JsonObject,
  sink: BinarySink,
): Promise<JsonObject & { text: string }> {
  const data = await dataOf(listOf(content), sink);
  // SDKs also repeat a plain text result as `{result: text}` or `{content: text}`. Drop that duplicate.
  const values = isObject(structuredContent) ? Object.entries(structuredContent) : [];
  const isEcho =
    values.length === 1 && values.every(([key, value]) => /^(content|result)$/.test(key) && value === data.text);
  if (structuredContent === undefined || structuredContent === null || isEcho) return data;
  return { ...data, structuredContent };
}

export async function promptData({ description, messages }: JsonObject, sink: BinarySink): Promise<JsonObject> {
  const blocks = listOf(messages)
    .filter(isObject)
    .flatMap(({ role, content }) => [{ text: `[${role}]` }, content].flat());
  return { ...(typeof description === "string" && { description }), ...(await dataOf(blocks, sink)) };
}
