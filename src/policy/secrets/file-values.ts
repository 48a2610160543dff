import { hasSecretShape, isSecretName, MIN_SECRET_LENGTH } from "./secrets.js";

/** A name and its value in the formats that secrets are kept in: .env, INI, YAML, TOML, JSON and HCL. A value may hold further pairs. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*(?:=|:(?![/_]))[ \t]*(?="((?:[^"\\]|\\.){0,8000})"|'([^']{0,8000})'|((?:[^\s"'{[]|[{[](?![^\n]*["' ]))[^\n]{0,500}))/g;
/** A name whose values take several lines or stand in a list: a block or a list in YAML, a long string or an array in TOML. */
const BLOCKS = [
  /^(?<indent> {0,40})(?<name>[\w.-]{1,100}): *[|>][-+]?\r?\n(?<body>(?:\k<indent> .*\r?(?:\n|$)){1,200})/gm,
  /^ {0,40}(?<name>[\w.-]{1,100}): *\r?\n(?<body>(?: *- [^:\n]*(?:\n|$)){1,200})/gm,
  /(?<![\w.-])(?<name>[\w.-]{1,100}) *= *(?<quotes>"""|''')(?<body>[\s\S]{0,8000}?)\k<quotes>/g,
];
const ARRAY = /(?<![\w.-])([\w.-]{1,100})"? *[=:] *\[(\s*["'][^\]{]{0,8000})\]/g;
/** In a file of secrets, these names are secret too. A variable such as MAX_TOKENS is not. */
const ALSO_SECRET = /(tokens|keys|salt|pepper)$/i;
/** The same in XML, in a .netrc, and on a command line. */
const OTHER_FORMS = /<([\w-]{1,100})>([^<]{1,8000})<|(?<=^|\s)(password)[ \t]+([^\s=:]\S*)/gm;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,100}:([^\s/@]{1,200})@/g;
/** A value that only stands for another, as in `${TOKEN}`, or that is a path. A key in base64 can start with a slash too. */
const NOT_A_VALUE =
  /^(\$\{[^}]*\}|\$[A-Z_][A-Z\d_]*|(?!(?=.*[A-Z])(?=.*\d)[A-Za-z\d/]{40,}$)(\/|~\/|\.{1,2}\/)[\w./-]+\/[\w.-]+)$/;

function itemsIn(text: string): { name: string; value: string }[] {
  const lines = BLOCKS.flatMap((block) => [...text.matchAll(block)]).flatMap(
    ({ groups: { name = "", body = "" } = {} }) =>
      body.split("\n").map((line) => ({ name, value: line.trim().replace(/^- +(["']?)(.*)\1$/, "$2") })),
  );
  const elements = [...text.matchAll(ARRAY)].flatMap(([, name = "", body = ""]) =>
    [...body.matchAll(/(["'])(.*?)\1/g)].map(([, , value = ""]) => ({ name, value })),
  );
  // The lines around a private key are no secret, and show what has been masked.
  return [...lines, ...elements].filter(({ value }) => !value.startsWith("-----"));
}

function pairsIn(text: string): { name: string; value: string }[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) => {
    // A program prints a value as its parser has read it: without a comment after it, and with its escapes resolved.
    const readings = bare
      ? [bare.replace(/\s+#.*/, "").trim(), bare.replace(/[#;].*/, "").trim(), /^`(.*)`/.exec(bare)?.[1]]
      : [double, double?.replace(/\\(.)/g, (_escape, letter) => (letter === "n" ? "\n" : letter)), single];
    return readings.flatMap((value) => (value ? { name, value } : []));
  });
  const others = [...text.matchAll(OTHER_FORMS)].map(([, tag, content, word = "", value = ""]) => ({
    name: tag ?? word,
    value: (content ?? value).trim(),
  }));
  return [...assigned, ...others, ...itemsIn(text)];
}

/**
 * The secrets in the text of a file: the values that have a secret name or shape, and the passwords in addresses. With
 * `isAllSecret`, every value counts.
 */
export function secretValuesIn(text: string, minLength = MIN_SECRET_LENGTH, isAllSecret = false): string[] {
  const values = pairsIn(text).flatMap(({ name, value }) => {
    const isAddress = /^https?:[^@]*$/.test(value) && !/webhook/i.test(name);
    const isList = /(tokens|keys)$/i.test(name);
    if (isList && !isAddress && value.includes(",")) return value.split(",").map((each) => each.trim());
    return (isAllSecret || isSecretName(name) || ALSO_SECRET.test(name) || hasSecretShape(value)) &&
      !isAddress &&
      !/^(true|false)$/.test(value)
      ? value
      : [];
  });
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  return [...new Set([...values, ...passwords])].filter(
    (value) => value.length >= minLength && !NOT_A_VALUE.test(value),
  );
}
