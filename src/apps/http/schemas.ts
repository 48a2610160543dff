import * as z from "zod";
import type { Envelope } from "../../base/envelope.js";
import { ERROR_CODES } from "../../base/errors.js";
import type { Identity } from "./bearers.js";

const sharedFields = {
  stderr: z.string(),
  durationMs: z.number(),
  traceId: z.string().regex(/^[0-9a-f]{32}$/),
  apiVersion: z.literal("1"),
  taskSession: z.string().optional(),
  warning: z.string().optional(),
  messages: z
    .array(
      z.object({
        text: z.string(),
        path: z.string().optional(),
        line: z.int().optional(),
        code: z.string().optional(),
        isRemoved: z.literal(true).optional(),
        answers: z.string().optional(),
        from: z.string(),
      }),
    )
    .optional(),
  truncated: z
    .object({
      artifactId: z.string().nullable(),
      totalBytes: z.number(),
      storedBytes: z.number().optional(),
      stderrArtifactId: z.string().nullable().optional(),
    })
    .optional()
    .describe("The result was cut; artifact.read returns the whole."),
  attachments: z
    .array(
      z.object({ type: z.enum(["image", "audio"]), mimeType: z.string(), data: z.string().describe("In base64.") }),
    )
    .optional(),
};

const failure = z.object({
  status: z.literal("error"),
  error: z.object({ code: z.enum(ERROR_CODES), message: z.string(), next: z.string().describe("What to do now.") }),
  data: z.unknown().describe("Null, or what was gathered."),
  ...sharedFields,
});

const envelope = z.discriminatedUnion("status", [
  z.object({ status: z.literal("ok"), data: z.unknown().describe("The tool's result."), ...sharedFields }),
  failure,
  z.object({
    status: z.literal("approval_required"),
    data: z.object({
      approvalId: z.string(),
      title: z.string(),
      effect: z.string(),
      reason: z.string(),
      preview: z.string(),
      url: z.string().optional().describe("The request in a console. The link carries no right."),
      next: z.string(),
      completed: z
        .array(z.object({ tool: z.string(), status: z.string(), traceId: z.string(), effect: z.string().optional() }))
        .optional(),
    }),
    ...sharedFields,
  }),
]);

const identity = z.object({ name: z.string().optional(), role: z.enum(["agent", "approver"]) });
const health = z.object({ status: z.enum(["ok", "degraded"]), store: z.enum(["reachable", "unreachable"]) });

export type Health = z.infer<typeof health>;

/** `schemaFor<T>()(schema)` returns the schema, and compiles only if every value of type `T` fits the schema. */
const schemaFor =
  <Sent>() =>
  <Schema extends z.ZodType>(schema: Schema & ([Sent] extends [z.infer<Schema>] ? unknown : never)): z.ZodType =>
    schema;

export const REPLIES = {
  Envelope: schemaFor<Exclude<Envelope, { status: "running" }>>()(envelope),
  Refusal: failure,
  Progress: z.object({ progress: z.string() }),
  Identity: schemaFor<Identity>()(identity),
  Health: health,
};
