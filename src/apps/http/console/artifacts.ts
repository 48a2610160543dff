import { readFile } from "node:fs/promises";
import * as z from "zod";
import { countMasks } from "../../../policy/secrets/secrets.js";
import type { Portal } from "../../../portal/portal.js";
import type { Artifact, Store } from "../../../store/records.js";
import { DESIGN_LIMITS } from "../../../tools/design/pages/source-files.js";
import { type Content, contentOf, findArtifact, hasExtension } from "./content.js";
import { parseInput } from "./reply.js";
import type { Tickets } from "./tickets.js";
import type { ArtifactDetail, ArtifactList, Rendition } from "./wire.js";

const MAX_VERSIONS = 1000;
const MAX_TEXT_CHARS = 500_000;

const FILTER = z.object({ kind: z.enum(["saved", "output"]).default("saved"), task: z.string().optional() });
const EXTENSIONS = { html: ".html", markdown: ".md", svg: ".svg", text: ".txt", binary: "" };

export async function listArtifacts({ artifacts }: Store, query: unknown): Promise<ArtifactList> {
  const versions = await artifacts.list({ ...parseInput(FILTER, query), limit: MAX_VERSIONS });
  const latest = new Map<string, Artifact>();
  for (const version of versions) {
    const key = `${version.task} ${version.name}`;
    if (!latest.has(key)) latest.set(key, version);
  }
  return { artifacts: [...latest.values()], hasMore: versions.length === MAX_VERSIONS };
}

export async function versionsOf(portal: Portal, id: string): Promise<Artifact[]> {
  const { name, task } = await findArtifact(portal, id);
  const named = await portal.store.artifacts.list({ name, task: task ?? undefined, limit: MAX_VERSIONS });
  return named.filter((version) => version.task === task);
}

function fileNameOf({ name }: Artifact, content: Content): string {
  const extension = content.kind === "image" ? content.mimeType.replace("image/", ".") : EXTENSIONS[content.kind];
  return name.replace(/[^\p{L}\p{N}._-]+/gu, "-") + (hasExtension(name) ? "" : extension);
}

/** Chooses how the page shows an artifact. `address` issues a ticket, so it is called only for images and pages. */
function renditionOf(content: Content, address: () => string): Rendition {
  if (content.kind === "binary") return { form: "binary", what: content.what };
  if (content.kind === "image" || content.kind === "svg") return { form: "image", address: address() };
  if (content.kind === "html" || (content.kind === "markdown" && content.text.length <= DESIGN_LIMITS.markdown))
    return { form: "page", address: address() };
  const text = content.text.slice(0, MAX_TEXT_CHARS).replaceAll("\r\n", "\n");
  return { form: "text", text, isCut: content.text.length > MAX_TEXT_CHARS };
}

export async function readArtifact(portal: Portal, tickets: Tickets, id: string): Promise<ArtifactDetail> {
  const artifact = await findArtifact(portal, id);
  const content = await contentOf(portal, artifact);
  const rendition = renditionOf(content, () => `view/${tickets.issue(artifact.id)}`);
  return { artifact, fileName: fileNameOf(artifact, content), rendition };
}

/** Sends an artifact's original bytes. If the artifact is text that contains a secret, sends the masked text. */
export async function download(portal: Portal, id: string): Promise<Response> {
  const artifact = await findArtifact(portal, id);
  const content = await contentOf(portal, artifact);
  const isMasked = "text" in content && countMasks(content.text) > 0;
  const body = isMasked ? content.text : new Uint8Array(await readFile(await portal.store.artifacts.fileOf(artifact)));
  return new Response(body, {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    },
  });
}
