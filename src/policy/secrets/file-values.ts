import { hasSecretShape, isSecretName, MIN_SECRET_LENGTH } from "./secrets.js";

/** A name and its value in the formats that secrets are kept in: .env, INI, YAML, TOML, JSON and HCL. A value may hold further pairs. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*(?:=|:(?![/_]))[ \t]*(?="((?:[^"\\]|\\.){0,8000})"|'([^']{0,8000})'|([^\s"'{[][^\n]{0,500}))/g;
/** The same in XML, in a .netrc, and on a command line. */
const OTHER_FORMS = /<([\w-]{1,100})>([^<]{1,8000})<|(?<=^|\s)(password)[ \t]+([^\s=:]\S*)/gm;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,100}:([^\s/@]{1,200})@/g;
/** A value that only stands for another, as in `${TOKEN}`, or that is a path or an address. */
const NOT_A_VALUE = /^(\$\{[^}]*\}|\$\w+|(\/|~\/|\.{1,2}\/)[\w./-]+\/[\w.-]+)$/;

function pairsIn(text: string): { name: string; value: string }[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) => {
    // A program prints a value as its parser has read it: without a comment after it, and with its escapes resolved.
    const readings = bare
      ? [bare.replace(/\s+#.*/, "").trim(), bare.replace(/[#;].*/, "").trim()]
      : [double, double?.replace(/\\(.)/g, (_escape, letter) => (letter === "n" ? "\n" : letter)), single];
    return readings.flatMap((value) => (value ? { name, value } : []));
  });
  const others = [...text.matchAll(OTHER_FORMS)].map(([, tag, content, word = "", value = ""]) => ({
    name: tag ?? word,
    value: (content ?? value).trim(),
  }));
  return [...assigned, ...others];
}

/**
 * The secrets in the text of a file: the values that have a secret name or shape, and the passwords in addresses. With
 * `isAllSecret`, every value counts.
 */
export function secretValuesIn(text: string, minLength = MIN_SECRET_LENGTH, isAllSecret = false): string[] {
  const values = pairsIn(text).flatMap(({ name, value }) => {
    const isAddress = /^https?:[^@]*$/.test(value) && !/webhook/i.test(name);
    return (isAllSecret || isSecretName(name) || hasSecretShape(value)) && !isAddress && !/^(true|false)$/.test(value)
      ? value
      : [];
  });
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  return [...new Set([...values, ...passwords])].filter(
    (value) => value.length >= minLength && !NOT_A_VALUE.test(value),
  );
}
