import * as z from "zod";
import type { Target } from "./chromium/element.js";

export const targetFields = {
  ref: z
    .string()
    .regex(/^(f\d+)?e\d+$/)
    .optional()
    .describe('From the last snapshot: "e5".'),
  selector: z.string().min(1).optional().describe("In its place, CSS that matches one element."),
};

export const acceptField = z
  .union([z.boolean(), z.string()])
  .optional()
  .describe(
    "true agrees to a confirm dialog that this opens, and text answers a prompt. By default both are dismissed.",
  );

export const hasTarget = ({ ref, selector }: Target): boolean => Boolean(ref ?? selector);

/** The arguments for zod's `refine`: a check and its error message. */
export const ONE_TARGET = [({ ref, selector }: Target) => !ref !== !selector, "give either ref or selector"] as const;
export const AT_MOST_ONE_TARGET = [
  ({ ref, selector }: Target) => !ref || !selector,
  "give ref or selector, not both",
] as const;
