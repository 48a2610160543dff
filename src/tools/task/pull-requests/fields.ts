import * as z from "zod";

/** The limit for each of the summary, report and template, so that a description fits GitHub's 65,536 characters. */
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
