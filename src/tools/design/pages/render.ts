import { posix } from "node:path";
import { ToolError } from "../../../base/errors.js";
import { type Checkout, locate, statExisting } from "../../../base/files/paths.js";
import { sha256 } from "../../../base/hash.js";
import { byteLength, clip } from "../../../base/text.js";
import { isSecretFile } from "../../../policy/secrets/secret-files.js";
import { withChecksum } from "./checksum.js";
import { htmlFolder } from "./html-folder.js";
import { htmlPage } from "./html-page.js";
import { markdownPage } from "./markdown.js";
import { nameFor, slugOf } from "./names.js";
import { DESIGN_LIMITS, refuseTooLarge, SourceFiles } from "./source-files.js";

/** A design, rendered as one self-contained HTML file. The same source files always give the same bytes. */
export interface Design {
  name: string;
  /** Whether the caller chose the name. */
  isNamed: boolean;
  source: string;
  title: string;
  html: string;
  hash: string;
  sources: string[];
  warnings: string[];
}

interface Request {
  path: string;
  title?: string | undefined;
  name?: string | undefined;
}

function renderFile(path: string, sources: SourceFiles, title: string | undefined) {
  if (/\.(md|markdown)$/i.test(path)) return markdownPage(path, sources, title);
  if (/\.html?$/i.test(path)) return htmlPage(path, sources, { title });
  throw new ToolError("VALIDATION_ERROR", `${path} is neither Markdown nor HTML.`, {
    next: "Name a .md or .html file, or a folder of HTML. artifact.save keeps any other file.",
  });
}

export async function renderDesign(
  request: Request,
  checkout: Checkout,
  mask: (text: string) => string,
): Promise<Design> {
  const place = locate(checkout, request.path);
  const { path } = place;
  const isFolder = statExisting(place).isDirectory();
  const top = isFolder ? path : /\.html?$/i.test(path) ? posix.dirname(path) : ".";
  const sources = new SourceFiles(checkout, mask, top);
  const why = isSecretFile(request.path) ? "is a secret file" : !isFolder && sources.whyExcluded(path);
  if (why)
    throw new ToolError("DENIED", `${request.path} ${why}, so it is not published.`, { next: "Name another file." });
  const name = request.name === undefined ? nameFor(mask(path)) : slugOf(mask(request.name));
  if (!name) {
    throw new ToolError("VALIDATION_ERROR", "name has no letter or digit.", { next: 'Give one such as "login-flow".' });
  }
  const title = request.title && mask(request.title);
  const page = isFolder ? htmlFolder(checkout.root, path, sources, title) : await renderFile(path, sources, title);
  const html = withChecksum(page.html);
  refuseTooLarge("The page", byteLength(html), DESIGN_LIMITS.page);
  return {
    name,
    isNamed: request.name !== undefined,
    source: mask(path),
    title: clip(page.title.replace(/[\s\p{Cc}]+/gu, " "), 300),
    html,
    hash: sha256(html),
    sources: [...sources.files],
    warnings: [...sources.warnings],
  };
}
