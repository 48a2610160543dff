import { readFile } from "node:fs/promises";
import { sniff } from "../../../base/files/media.js";
import { showBytes } from "../../../base/files/text-file.js";
import type { Portal } from "../../../portal/portal.js";
import type { Artifact } from "../../../store/records.js";
import { maskAroundData } from "../../../tools/design/pages/source-files.js";
import { notFound } from "./reply.js";

export type Content =
  | { kind: "html" | "markdown" | "svg" | "text"; text: string }
  | { kind: "image"; bytes: Buffer; mimeType: string }
  | { kind: "binary"; bytes: Buffer; what: string };

/** Text formats are recognised by the artifact's name. A name without an extension falls back to the text's start. */
const TEXT_FORMATS = [
  { kind: "html", name: /\.html?$/i, start: /^\s*<(!doctype html|html)/i },
  { kind: "svg", name: /\.svg$/i, start: /^\s*(<\?xml[^>]*>\s*)?<svg/ },
  { kind: "markdown", name: /\.(md|markdown)$/i, start: /^\s*#{1,3} \S/ },
] as const;

/** An extension starts with a letter, so "release notes 1.2" has none. */
export const hasExtension = (name: string): boolean => /\.([a-z]\w{0,4}|markdown)$/i.test(name);

function kindOf({ name, kind }: Artifact, text: string) {
  if (kind === "output") return "text";
  const named = TEXT_FORMATS.find((form) => form.name.test(name));
  if (named || hasExtension(name)) return named?.kind ?? "text";
  // A published design may start with a comment of any length.
  if (name.startsWith("design/") && text.startsWith("<!--")) return "html";
  return TEXT_FORMATS.find(({ start }) => start.test(text.slice(0, 1000)))?.kind ?? "text";
}

export async function findArtifact({ store }: Portal, id: string): Promise<Artifact> {
  const artifact = await store.artifacts.find(id, null);
  if (!artifact) throw notFound("artifact");
  return artifact;
}

/**
 * Reads an artifact and detects its kind. Text is masked again, because the process that saved it may have known fewer
 * secrets than this process.
 */
export async function contentOf(portal: Portal, artifact: Artifact): Promise<Content> {
  const bytes = await readFile(await portal.store.artifacts.fileOf(artifact));
  const media = sniff(bytes);
  if (media.kind !== "text") return { ...media, bytes };
  const text = media.wide ? new TextDecoder(media.wide).decode(bytes) : showBytes(bytes);
  return { kind: kindOf(artifact, text), text: maskAroundData(text, (await portal.context()).mask) };
}
