import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { ToolError } from "../../errors.js";
import { formatBytes, MIB } from "../../text.js";
import { SNIFF_BYTES, sniff } from "../media.js";
import { type Page, type PageRequest, readPage } from "./page.js";

/** This size is 5 MiB in base64, which is the limit of the strictest model API. */
export const MAX_IMAGE_BYTES = 3.75 * MIB;

export interface View {
  data: Page & { bytes?: number; mimeType?: string; binary?: true };
  image?: { type: "image"; mimeType: string; data: string };
}

/** Reads a file for a model. The result is a page of text, an image, or a description of a binary file. */
export async function viewFile(
  absolute: string,
  name: string,
  request: PageRequest,
  signal: AbortSignal,
): Promise<View> {
  const file = openSync(absolute, "r");
  try {
    const { size } = fstatSync(file);
    const start = Buffer.allocUnsafe(SNIFF_BYTES);
    const media = sniff(start.subarray(0, readSync(file, start, 0, SNIFF_BYTES, 0)));
    if (media.kind === "text") return { data: await readPage({ file, size, wide: media.wide }, request, signal) };
    if (media.kind === "binary") {
      const text = `${name} is ${media.what} of ${formatBytes(size)}, not text. Inspect it with a program, through shell.run.`;
      return { data: { text, totalLines: 0, bytes: size, binary: true } };
    }
    if (size > MAX_IMAGE_BYTES) {
      const message = `${name} is an image of ${formatBytes(size)}; the limit is ${MAX_IMAGE_BYTES / MIB} MiB.`;
      throw new ToolError("TOO_LARGE", message, { next: "Make a smaller copy through shell.run, and read that." });
    }
    const { mimeType } = media;
    return {
      data: { text: `${name} is an image (${mimeType}, ${formatBytes(size)}).`, totalLines: 0, bytes: size, mimeType },
      image: { type: "image", mimeType, data: readFileSync(file, "base64") },
    };
  } finally {
    closeSync(file);
  }
}
