import { byteLength, formatBytes } from "../../base/text.js";
import type { Destination } from "./destinations/destination.js";
import type { Design } from "./pages/render.js";

const MAX_LISTED_LINES = 30;

export const truncateList = (lines: string[]): string[] =>
  lines.length > MAX_LISTED_LINES
    ? [...lines.slice(0, MAX_LISTED_LINES), `and ${lines.length - MAX_LISTED_LINES} more`]
    : lines;

const section = (heading: string, lines: string[]) =>
  lines.length > 0 ? [heading, ...truncateList(lines).map((line) => `  ${line.replace(/\p{Cc}/gu, " ")}`)] : [];

/** An approval holds for this exact text, so the text includes the page's hash and nothing that changes with time. */
export async function previewOf(design: Design, destination: Destination | undefined): Promise<string> {
  const plan = await destination?.plan(design);
  const files = [...(plan?.release.files.keys() ?? [])];
  return [
    plan
      ? `Publish "${design.title}" as version ${plan.release.version} of ${design.name} to ${plan.description}.`
      : `Keep "${design.title}" as the artifact design/${design.name}.`,
    `Page: ${formatBytes(byteLength(design.html))}, sha256 ${design.hash}`,
    ...(plan && files.length === 0 ? ["No file changes: that version is already there."] : section("Writes:", files)),
    ...section("Made from:", design.sources),
    ...section("Warnings:", design.warnings),
  ].join("\n");
}
