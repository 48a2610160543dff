import * as z from "zod";

/** With the longest report and template, a description stays within GitHub's 65,536 characters. */
export const MAX_SECTION_LENGTH = 20_000;

export const pullFieldsInput = z.strictObject({
  title: z.string().regex(/\S/).max(256).optional(),
  body: z
    .string()
    .max(MAX_SECTION_LENGTH)
    .optional()
    .describe("What changed and why, or the repository's template filled in."),
  draft: z.boolean().optional(),
});
