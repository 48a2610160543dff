import * as z from "zod";
import { viewFile } from "../base/files/reading/view.js";
import type { BuiltinContext } from "./tool-context.js";

const DEFAULT_LINES = 2000;
/** Bytes left free for the rest of the envelope, so that the pipeline does not have to truncate the page. */
const ENVELOPE_BYTES = 600;

export const pageInput = {
  offset: z.int().min(1).optional().describe("The first line, from 1."),
  limit: z.int().min(1).optional().describe(`The most lines; by default ${DEFAULT_LINES}.`),
  column: z.int().min(1).optional().describe("The nextColumn of a page that ended inside a very long line."),
};

/** Reads one page of a file, sized to fit in a result. If the file is an image, it is attached instead. */
export async function showPage(
  file: { absolute: string; path: string; numbered: boolean },
  { offset = 1, limit = DEFAULT_LINES, column = 1 }: { offset?: number; limit?: number; column?: number },
  { settings, signal, attach }: BuiltinContext,
) {
  const maxBytes = settings.limits.result_bytes - ENVELOPE_BYTES;
  const request = { offset, limit, column, numbered: file.numbered, maxBytes };
  const { data, image } = await viewFile(file.absolute, file.path, request, signal);
  if (image) attach(image);
  return data;
}
