import { readFile } from "node:fs/promises";
import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { locate, statExistingFile } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { formatBytes } from "../../base/text.js";
import { MAX_ARTIFACT_BYTES } from "../../store/records.js";
import { defineTool } from "../define.js";
import type { CheckoutContext } from "../tool-context.js";
import { presentArtifact } from "./lookup.js";

function refuseTooLarge(bytes: number): void {
  if (bytes <= MAX_ARTIFACT_BYTES) return;
  const message = `That is ${formatBytes(bytes)}; an artifact holds up to ${formatBytes(MAX_ARTIFACT_BYTES)}.`;
  throw new ToolError("TOO_LARGE", message, { next: "Compress it, or save the part that matters." });
}

async function contentOf({ path, text }: { path?: string; text?: string }, { checkout }: CheckoutContext) {
  if (text !== undefined && path === undefined) {
    refuseTooLarge(Buffer.byteLength(text));
    return Buffer.from(text);
  }
  if (path === undefined || text !== undefined) {
    throw new ToolError("VALIDATION_ERROR", "Give either path or text.", {
      next: "Call artifact.save {name, path} or artifact.save {name, text}.",
    });
  }
  const place = locate(checkout, path);
  refuseTooLarge(statExistingFile(place).size);
  return readFile(place.absolute);
}

export default defineTool({
  name: "artifact.save",
  description: "Keep a file or a text as evidence, outside the work tree. Saving a name again adds a version.",
  effect: "write",
  traits: ({ path }) => ({ checkout: path === undefined ? "none" : "files", runsPrograms: false, acceptsMasks: true }),
  input: z.strictObject({
    name: z.string().min(1).max(200),
    path: z.string().min(1).optional(),
    text: z.string().optional(),
  }),
  example: { name: "coverage", path: "coverage/summary.txt" },
  keywords: "store attach report proof result for later",
  footprint: ({ path }) => ({ reads: path ? [path] : [] }),
  preview: async (input, context) =>
    `Save ${formatBytes((await contentOf(input, context)).length)} as the artifact "${input.name}".`,
  async run(input, context) {
    const given = await contentOf(input, context);
    const file = decodeText(given, input.name);
    const content = file ? file.encode(context.mask(file.text)) : given;
    const artifact = await context.store.artifacts.save(
      { name: context.mask(input.name), kind: "saved", task: context.task },
      content,
    );
    return { artifactId: artifact.id, ...presentArtifact(artifact) };
  },
});
