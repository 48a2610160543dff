import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { errnoOf, ToolError } from "../../../base/errors.js";
import { type Checkout, entryAt, locate } from "../../../base/files/paths.js";
import { decodeText, showStrayBytes } from "../../../base/files/text-file.js";
import { clip, formatBytes, MIB } from "../../../base/text.js";
import { isSecretFile } from "../../../policy/secrets/secret-files.js";

export const DESIGN_LIMITS = { markdown: 2 * MIB, file: 10 * MIB, page: 32 * MIB, references: 2000, pages: 50 };

/** Maps extensions to MIME types. "png" gives image/png, and "jpg:jpeg" gives image/jpeg for .jpg. */
const MEDIA_TYPES = new Map<string, string>(
  Object.entries({
    image: "png jpeg jpg:jpeg gif webp avif bmp ico:x-icon svg:svg+xml",
    font: "woff woff2 ttf otf",
    video: "mp4 webm",
    audio: "mp3:mpeg ogg wav",
    text: "vtt",
  }).flatMap(([family, kinds]) =>
    kinds.split(" ").map((kind) => [`.${kind.split(":")[0]}`, `${family}/${kind.split(":").at(-1)}`] as const),
  ),
);

const EMBEDDED_DATA = /(;base64,[A-Za-z0-9+/=]+)/;

export const isRemote = (reference: string): boolean => /^\s*([a-z][a-z\d+.-]*:|[/\\]{2})/i.test(reference);

export const dataUrl = (type: string, content: string | Buffer): string =>
  `data:${type};base64,${Buffer.from(content).toString("base64")}`;

/** Masks `text`, except for its base64 data, which can look like a token by chance. */
export const maskAroundData = (text: string, mask: (text: string) => string): string =>
  text
    .split(EMBEDDED_DATA)
    .map((part, index) => (index % 2 ? part : mask(part)))
    .join("");

export function refuseTooLarge(what: string, bytes: number, limit: number): void {
  if (bytes <= limit) return;
  throw new ToolError("TOO_LARGE", `${what} is ${formatBytes(bytes)}; the limit is ${formatBytes(limit)}.`, {
    next: "Shrink the images, or split the design into several.",
  });
}

function decoded(reference: string): string {
  try {
    return decodeURIComponent(reference);
  } catch {
    return reference;
  }
}

/**
 * Reads every file that goes into a design: it applies the limits, masks secrets and collects warnings. Paths are
 * relative to the checkout's root.
 */
export class SourceFiles {
  readonly files = new Set<string>();
  readonly warnings = new Set<string>();
  private bytes = 0;
  private references = 0;

  constructor(
    private readonly checkout: Checkout,
    private readonly hide: (text: string) => string,
    /** The folder that a reference such as "/logo.png" is resolved against. */
    private readonly top: string,
  ) {}

  mask(text: string): string {
    return maskAroundData(text, this.hide);
  }

  leaveOut(reference: string, from: string, why: string): undefined {
    this.warnings.add(`${from}: ${clip(reference, 200)} ${why}, so it was left out.`);
  }

  /** Resolves a local reference in the file `from`, such as "../logo.png?v=2", to a path. */
  pathOf(reference: string, from: string): string {
    const path = decoded(reference.trim().replace(/[?#].*/s, ""));
    return path ? posix.join(path.startsWith("/") ? this.top : posix.dirname(from), path) : from;
  }

  /** Returns why the file at `path` may not go into a design, or undefined if it may. */
  whyExcluded(path: string): string | undefined {
    try {
      // Nothing is written, but `write: true` makes `locate` refuse the .git folder too.
      const place = locate(this.checkout, `./${path}`, { write: true });
      if ([path, place.path].some(isSecretFile)) return "is a secret file";
      return entryAt(place.absolute)?.isFile() ? undefined : "is missing";
    } catch (error) {
      if (error instanceof ToolError) return "is outside the checkout's files";
      if (errnoOf(error)) return "cannot be read";
      throw error;
    }
  }

  /** Returns the path of the file that a reference leads to. If the file cannot be used, adds a warning instead. */
  find(reference: string, from: string): string | undefined {
    if (isRemote(reference)) return this.leaveOut(reference, from, "is remote");
    const path = this.pathOf(reference, from);
    const why = this.whyExcluded(path);
    return why ? this.leaveOut(reference, from, why) : path;
  }

  private read(path: string, limit: number): Buffer {
    const { absolute } = locate(this.checkout, `./${path}`);
    const size = entryAt(absolute)?.size ?? 0;
    refuseTooLarge(path, size, limit);
    this.bytes += size;
    refuseTooLarge(`With ${path}, the page`, this.bytes, DESIGN_LIMITS.page);
    if (++this.references > DESIGN_LIMITS.references) {
      throw new ToolError("TOO_LARGE", `The design embeds files more than ${DESIGN_LIMITS.references} times.`, {
        next: "Split it into several designs.",
      });
    }
    this.files.add(path);
    return readFileSync(absolute);
  }

  text(path: string, limit = DESIGN_LIMITS.file): string {
    const file = decodeText(this.read(path, limit), path);
    if (file) {
      const text = showStrayBytes(file.text).replace(/\r\n?/g, "\n");
      const masked = this.mask(text);
      if (masked !== text) this.warnings.add(`${path} holds what looks like a secret, which is masked in the page.`);
      return masked;
    }
    throw new ToolError("VALIDATION_ERROR", `${path} is a binary file, where text is expected.`, {
      next: "Mend the file, or what refers to it.",
    });
  }

  /** Returns an image, font, audio or video file as a data URL. If the file cannot be used, adds a warning instead. */
  embed(reference: string, from: string): string | undefined {
    if (/^\s*(data:|#|$)/i.test(reference)) return reference;
    const path = this.find(reference, from);
    if (!path) return undefined;
    const type = MEDIA_TYPES.get(posix.extname(path).toLowerCase());
    if (!type) return this.leaveOut(reference, from, "is no image, font, audio or video");
    const content = /^text|xml$/.test(type) ? this.text(path) : this.read(path, DESIGN_LIMITS.file);
    return dataUrl(type, content) + (/#[\w-]+$/.exec(reference)?.[0] ?? "");
  }

  /** Embeds each image of a `srcset` attribute, and drops those that cannot be embedded. */
  embedSet(set: string, from: string): string | undefined {
    const candidates = [...set.matchAll(/([^\s,]\S*?)(?:,+(?=\s|$)|\s+([^,]*)|$)/g)].flatMap(
      ([, reference = "", size = ""]) => {
        const address = this.embed(reference, from);
        return address ? `${address} ${size}`.trim() : [];
      },
    );
    return candidates.join(", ") || undefined;
  }
}
