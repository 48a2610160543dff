import type * as z from "zod";
import { ToolError, toToolError } from "../../../base/errors.js";
import { printable } from "../../../base/text.js";
import { describeZodIssues } from "../../../tools/define.js";
import { forPeople } from "../../doctor/finding.js";
import { httpStatusOf } from "../http-error.js";
import type { Fault } from "./wire.js";

export type Mask = (text: string) => string;

/** Serialises a reply for display. In every string, secrets are masked and control and bidi characters are escaped. */
export const displayJson = (value: unknown, mask: Mask): string =>
  JSON.stringify(value, (_key, item: unknown) =>
    typeof item === "string" ? printable(mask(item).replace(/\r(?=\n)/g, "␍")) : item,
  );

export const sendJson = (json: string, status = 200): Response =>
  new Response(json, { status, headers: { "content-type": "application/json", "cache-control": "no-store" } });

/** Converts an error for the page. An error's `next` step is written for a model, so it is reworded for a person. */
export function faultOf(error: unknown): Fault {
  const { code, message, next } = toToolError(error);
  return { message, next: code === "INTERNAL" ? "toolcrib doctor may say why." : forPeople(next) };
}

export const errorResponse = (error: unknown, mask: Mask): Response =>
  sendJson(displayJson({ error: faultOf(error) }, mask), httpStatusOf(toToolError(error)));

export function parseInput<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new ToolError("VALIDATION_ERROR", describeZodIssues(result.error).join(" "), {
    next: "Mend that, and ask again.",
  });
}

export const notFound = (what: string): ToolError =>
  new ToolError("NOT_FOUND", `There is no such ${what}.`, {
    next: "It may be past its retention, or belong to another repository.",
  });
