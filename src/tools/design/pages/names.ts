const MAX_SLUG_LENGTH = 60;

/** Letters and digits of any script, joined by dashes: safe as a file's name, in an address, and as an anchor. */
export function slugOf(text: string): string {
  const dashed = text
    .toLowerCase()
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, "-")
    .replace(/^-/, "");
  return [...dashed].slice(0, MAX_SLUG_LENGTH).join("").replace(/-$/, "");
}

/** From the whole path, so that two files called design.md are not taken for versions of each other. */
export const nameFor = (path: string): string =>
  slugOf(path.replace(/\/index\.html?$|\.(md|markdown|html?)$/i, "")) || "design";
