import { maskSecrets, SHORTEST_SECRET } from "../../../policy/secrets/secrets.js";

/** As a page may hand it back: in a URL, a form's body, HTML, JSON, or a snapshot, which folds white space. */
const encodingsOf = (value: string): string[] => [
  value,
  encodeURIComponent(Buffer.from(value).toString()),
  encodeURIComponent(Buffer.from(value).toString()).replaceAll("'", "%27"),
  value.replaceAll("&", "&amp;").replaceAll('"', "&quot;"),
  value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
  new URLSearchParams({ v: value }).toString().slice("v=".length),
  JSON.stringify(value).slice(1, -1),
  value.trim().replace(/\s+/g, " "),
];

const isCommon = (value: string) => value.length < SHORTEST_SECRET || /^password$/i.test(value);

/** What has been in password fields. */
export class Passwords {
  #known: string[] = [];

  add(value: string): void {
    this.#known = [...new Set([...this.#known, ...encodingsOf(value)])]
      .filter((encoding) => encoding.trim())
      .sort((a, b) => b.length - a.length);
  }

  /** Those that can be hidden wherever they occur. Hiding "ok" so would break the envelope itself. */
  get distinctive(): string[] {
    return this.#known.filter((value) => !isCommon(value));
  }

  /** A common one is hidden only where it is a whole value: of a field, a parameter or a result. */
  mask(text: string): string {
    const masked = maskSecrets(text, this.distinctive);
    const short = this.#known.filter(isCommon);
    if (short.length === 0) return masked;
    const choices = short.map((value) => value.replace(/[^\w\s]/g, "\\$&")).join("|");
    return masked.replace(new RegExp(`(?<=^|=|: "?|value="|[:,[]")(?:${choices})(?=$|["&#\\s])`, "g"), (found) =>
      maskSecrets(found, [found]),
    );
  }
}
