import { MIN_SECRET_LENGTH, maskSecrets } from "../../../policy/secrets/secrets.js";

/**
 * The forms in which a page may return a password: in a URL, a form body, HTML, JSON, or an accessibility snapshot
 * (which collapses white space).
 */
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

const isCommon = (value: string) => value.length < MIN_SECRET_LENGTH || /^password$/i.test(value);

/** Remembers the values that password fields have held, so that tool results can mask them. */
export class Passwords {
  #known: string[] = [];

  add(value: string): void {
    this.#known = [...new Set([...this.#known, ...encodingsOf(value)])]
      .filter((encoding) => encoding.trim())
      .sort((a, b) => b.length - a.length);
  }

  /** The passwords that are safe to mask wherever they occur. Masking one such as "ok" would break the envelope. */
  get distinctive(): string[] {
    return this.#known.filter((value) => !isCommon(value));
  }

  /**
   * Masks the passwords in `text`. A short or common password, such as "admin", is masked only if it is the whole value
   * of a field, a URL parameter or a result.
   */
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
