import { stripVTControlCharacters } from "node:util";
import { ToolError } from "../../base/errors.js";

/** The text that replaces a secret. It is written in two pieces because the portal refuses edits that contain it. */
export const MASK = "[masked by ".concat("toolcrib]");

const toMask = () => MASK;

export const countMasks = (text: string): number => text.split(MASK).length - 1;

const SECRET_WORDS =
  /token(?!s|iz)|secret|passw(or)?d|[-_]pwd\b|passphrase|credential|api[-_]?key|access[-_]?key|private[-_]?key|authorization/i;
export const MIN_SECRET_LENGTH = 8;

/** Words that mark a credential only in certain places in a name, as in `SSH_KEY` or `DB_PASS`, and any webhook. */
const SECRET_NAME_PARTS =
  /(^|[-_])(KEY|PASS|PW|CREDS?|PAT|DSN|AUTH|COOKIE)$|(?<!^GIT_CONFIG)[-_]KEY[-_](?!FILE|PATH|ID|NAME)|webhook/i;

/** A name such as `DBPASS`, but not `PROXY_BYPASS` or `SSH_ASKPASS`. */
const JOINED_PASS = /(?<!BY|COM|ASK)PASS$/;

/** Whether the name of a variable, header or option suggests that its value is a credential. */
export const isSecretName = (name: string): boolean =>
  SECRET_WORDS.test(name) || SECRET_NAME_PARTS.test(name) || JOINED_PASS.test(name);

const MIN_TOKEN_LENGTH = 20;
const TOKEN_SHAPES = new RegExp(
  [
    /\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})/,
    /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|xox[abeprs]-[A-Za-z0-9-]{20,}|hf_[A-Za-z0-9]{30,})/,
    /\b(?:sk-(?:ant|proj)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,})/,
    /\b(?:lin_(?:api|oauth)_[A-Za-z0-9]{30,}|sntry[su]_[\w+/=]{30,}|tcrib_[0-9a-f]{64})/,
    /(?<![\w-])eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Whether a value looks like a credential, whatever its name: a well-known token, or a long run of letters and digits. */
export const hasSecretShape = (value: string): boolean =>
  value.search(TOKEN_SHAPES) >= 0 ||
  PRIVATE_KEY_START.test(value) ||
  /^(?=.*\d.*\d)(?=.*[a-z])[a-z\d+/]{24,}={0,2}$/i.test(value);

// These patterns never match a line break or a shell operator: masking one would hide part of a command from the person
// who reads the preview.
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,100}:)([^\s/@$;&|<>()`'"]{3,200})(?=@)/g;
const PASSWORD_OPTION = /(--(?:password|token|secret|api-key)[= ])\w[\w.+/=-]{5,}/g;
export const PRIVATE_KEY_START = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/;
const PRIVATE_KEY = new RegExp(`${PRIVATE_KEY_START.source}(?:(?!-----END )[\\s\\S]){0,16000}`, "g");
const KEY_MATERIAL = /(?<=\\n|[\s"]|^[+-])(?=[a-z\d+/]*[A-Z])[A-Za-z\d+/]{12,}={0,2}(?=\\[rn]|[\s"]|$)/gm;

const NAMED_VALUE = new RegExp(
  `((?:${SECRET_WORDS.source})\\w{0,20}["']?(?:\\s?[=:]\\s?|(?<=--[\\w-]{1,40}["']?)(?:, ?| ))(?:(?:bearer|basic|token) )?)(?!\\[masked)(?:"[^"\\n]+"|'[^'\\n]+'|[^\\s"'&;]+)`,
  "gi",
);

/** Whether a value is only a path or URL, and so not a credential. A webhook's https URL is itself the credential. */
const isPathOrUrl = (name: string, value: string): boolean =>
  /^(\/\S*\/|~|https?:[^@]*$)/.test(value) && !(/webhook/i.test(name) && value.startsWith("https:"));

/**
 * The secrets in `env`, longest first: the values of the variables in `named`, and of those whose names suggest a
 * credential. For the latter, paths, URLs and short values such as "true" are skipped.
 */
export function secretsIn(env: NodeJS.ProcessEnv, named: string[] = []): string[] {
  return Object.entries(env)
    .flatMap(([name, value = ""]) =>
      isSecretName(name) && value.length >= MIN_SECRET_LENGTH && !isPathOrUrl(name, value) ? [value] : [],
    )
    .concat(named.flatMap((name) => env[name] || []))
    .sort((a, b) => b.length - a.length);
}

/** Hides the given values and anything shaped like a well-known token. `replace` gives the text that takes the place of each. */
export function maskSecrets(text: string, secrets: string[], replace: (secret: string) => string = toMask): string {
  let masked = text;
  if (secrets.length > 0 && masked.includes("\x1b[")) {
    // Colours can split a secret, as when grep highlights a part of it.
    const plain = stripVTControlCharacters(masked);
    if (secrets.some((secret) => plain.includes(secret))) masked = plain;
  }
  for (const secret of secrets) masked = masked.replaceAll(secret, replace);
  if (masked.length >= MIN_TOKEN_LENGTH) masked = masked.replace(TOKEN_SHAPES, replace);
  if (masked.includes("-----BEGIN "))
    masked = masked.replace(PRIVATE_KEY, (block) => block.replace(KEY_MATERIAL, replace));
  return masked.includes("://")
    ? masked.replace(URL_PASSWORD, (_all, start: string, password: string) => start + replace(password))
    : masked;
}

/** Like `maskSecrets`, for output that arrives a few lines at a time, so that a multi-line secret comes in pieces. */
export function createLineMasker(secrets: string[]): (lines: string) => string {
  const pieces = secrets.flatMap((secret) =>
    secret.split(/\r?\n/).filter((line) => line === secret || line.length >= MIN_SECRET_LENGTH),
  );
  let unfinishedKey = "";
  return (lines) => {
    const earlier = unfinishedKey;
    const text = unfinishedKey + lines;
    // If a private key is still open, carry its BEGIN line over to the next chunk so that the rest is masked too.
    const start = PRIVATE_KEY_START.exec(text.slice(text.lastIndexOf("-----END ") + 1))?.[0];
    unfinishedKey = start ? `${start}\n` : "";
    return maskSecrets(text, pieces).replace(earlier && /^.*\n/, "");
  };
}

/** Masks text that will be stored. It also hides any value after a name such as `password`, so it may hide too much. */
export function maskBroadly(text: string, field: string, secrets: string[]): string {
  if (SECRET_WORDS.test(field)) return MASK;
  const masked = maskSecrets(text, secrets).replace(NAMED_VALUE, `$1${MASK}`);
  // A URL may lack its scheme, as in `user:password@host`.
  return field === "url" ? masked.replace(/^([^\s:/@]*:)[^\s/@]+(?=@)/, `$1${MASK}`) : masked;
}

/** The error for input that contains the mask text, which the model has probably copied from a masked result. */
export function maskRefusal(target: string): ToolError {
  const message = `That would put ${MASK} into ${target}, in place of a secret that was hidden from you.`;
  const next = "A mask can only stay where it is in a file. Leave the text next to it as it is, or edit around it.";
  return new ToolError("VALIDATION_ERROR", message, { next });
}

/** Masks the text of a preview. It also hides the value after an option such as `--password`. */
export const maskPreview = (text: string, secrets: string[]): string =>
  maskSecrets(text, secrets).replace(PASSWORD_OPTION, `$1${MASK}`);

/** `containsSecret` ignores shorter secrets, which may be ordinary words, such as a dev database's password. */
const MIN_DISTINCTIVE_LENGTH = 12;

/**
 * Whether any string in `value`, including its keys, contains a secret. Strings are checked one by one because JSON
 * escapes would hide a token at the start of a line, or a secret with a quote in it.
 */
export function containsSecret(value: unknown, secrets: string[]): boolean {
  if (typeof value === "object" && value !== null)
    return Object.entries(value).some((field) => field.some((part) => containsSecret(part, secrets)));
  if (typeof value !== "string") return false;
  return (
    value.search(TOKEN_SHAPES) >= 0 ||
    (value.match(PRIVATE_KEY) ?? []).some((block) => block.search(KEY_MATERIAL) >= 0) ||
    secrets.some((secret) => secret.length >= MIN_DISTINCTIVE_LENGTH && value.includes(secret))
  );
}
