const MAX_LENGTH = 40;

/** The Latin letters that are not a plain letter with an accent. */
const SPELLED_OUT: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ħ: "h",
  ı: "i",
};

/** Makes a name of a title. Latin letters lose their accents, and other scripts stay as they are. */
export function slugOf(title: string, fallback = "task"): string {
  const words = title
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(\p{Script=Latin}|\d)\p{M}+/gu, "$1")
    .replace(/\p{Script=Latin}/gu, (letter) => SPELLED_OUT[letter] ?? letter)
    .normalize("NFC")
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [fallback];
  return [...words.join("-")].slice(0, MAX_LENGTH).join("").replace(/-$/, "");
}

const asciiPartOf = (slug: string) => slug.match(/[a-z0-9]+/g)?.join("-") ?? "task";

/** The name of a task's worktree. It is ASCII, because many build tools fail on other paths. */
export const folderNameOf = ({ id, title }: { id: string; title: string }): string =>
  `${asciiPartOf(slugOf(title))}-${id.slice(-6)}`;

/** The slug for variables, which name databases and containers. If it has to lose letters, the id keeps it unique. */
export const asciiSlugOf = ({ id, slug }: { id: string; slug: string }): string =>
  asciiPartOf(slug) === slug ? slug : `${asciiPartOf(slug)}-${id.slice(-6)}`;
