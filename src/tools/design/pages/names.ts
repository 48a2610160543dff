const MAX_SLUG_LENGTH = 60;

/**
 * Turns "Login Flow!" into "login-flow", which is safe in a file name, URL or anchor. Letters of any alphabet are kept.
 */
export function slugOf(text: string): string {
  const dashed = text
    .toLowerCase()
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, "-")
    .replace(/^-/, "");
  return [...dashed].slice(0, MAX_SLUG_LENGTH).join("").replace(/-$/, "");
}

/** A design's default name. It uses the whole path, so that a/design.md and b/design.md are different designs. */
export const nameFor = (path: string): string =>
  slugOf(path.replace(/\/index\.html?$|\.(md|markdown|html?)$/i, "")) || "design";
