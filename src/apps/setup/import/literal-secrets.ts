import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isSecretName, maskSecrets } from "../../../policy/secrets/secrets.js";
import type { ServerConfig } from "../../../sources/mcp/server-config.js";
import { mapLiterals } from "../../../sources/placeholders.js";

const HARMLESS_HEADER = /^(accept(-\w+)?|content-type|user-agent)$|-(version|toolsets|readonly|region)$/i;
/** Whether a value is clearly a path, a flag or a URL, even though its name (TOKEN_FILE, AUTH) suggests a secret. */
function isPlainlyNoSecret(value: string, name: string): boolean {
  if (/^\/[\w./ -]*$/.test(value))
    return (
      /(file|path|dir)$/i.test(name) ||
      (existsSync(dirname(value)) && dirname(value) !== "/") ||
      /\.\w{2,5}$/.test(value)
    );
  return (
    /^([~.]+\/[\w./ -]*|true|false|[01]|none|oauth2?)$/i.test(value) ||
    (/^https?:[^@?]*$/i.test(value) && !/webhook/i.test(name))
  );
}
/** Matches the password in a connection string such as "Server=db;Password=a b;". It ends at the next semicolon. */
const IN_CONNECTION_STRING = /((?<=;\s*)(?:password|pwd)\s*=\s*|^(?:password|pwd)\s*=\s*(?=.*;))([^;]+)/gi;
const BARE_VARIABLE = /^\$[A-Z_][A-Z\d_]*$/;
const LONG_WORD = /[A-Za-z\d][\w+=.~-]{19,}/g;
const NAMED_VALUE = /(?<![\w-])([\w-]+)("?\s*[=:]\s*"?(?:(?:bearer|basic|token) )?)([^\s&;"']+)/gi;
const SCHEME = /^((?:bearer|basic|token)\s+)?(.*)$/is;

/** Whether a word looks like a token: it has a known token format, or is a long random mix of letters and digits. */
const looksRandom = (run: string) =>
  maskSecrets(run, []) !== run ||
  run
    .split(/[._~]/)
    .some(
      (part) =>
        part.length >= 20 &&
        (part.match(/[a-z]\d|\d[a-z]|[a-z][A-Z](?![a-z]{2})/gi)?.length ?? 0) >= 4 &&
        /\d.*\d.*\d/.test(part),
    );

/**
 * Replaces each plain-text secret in a server's config with a `${VARIABLE}`, and returns the variables' values. A
 * doubtful value counts as a secret: a false alarm costs teammates one variable, but a miss publishes the secret.
 */
export function withoutSecrets(config: ServerConfig): { config: ServerConfig; secrets: Record<string, string> } {
  const secrets: Record<string, string> = {};
  /** Stores a secret and returns its placeholder. The variable is named SERVER_LABEL, or `label` with `ownName`. */
  function hide(value: string, label: string, { ownName = false } = {}): string {
    const base = (ownName ? label : `${config.name}_${label}`)
      .replace(/\W+/g, "_")
      .replace(/_+/g, "_")
      .replace(/^(?=\d)/, "_");
    let name = ownName ? base : base.toUpperCase();
    for (let count = 2; Object.hasOwn(secrets, name) && secrets[name] !== value; count++)
      name = `${base.toUpperCase()}_${count}`;
    secrets[name] = value;
    return `\${${name}}`;
  }

  const hideNamedValues = (text: string): string =>
    text.replace(NAMED_VALUE, (_all, name: string, between: string, value: string) => {
      const isSecret =
        isSecretName(name) &&
        !isPlainlyNoSecret(value, name) &&
        !BARE_VARIABLE.test(value) &&
        !/^(\$\{|bearer$|\/\/)/i.test(value);
      return name + between + (isSecret ? hide(value, name) : hideNamedValues(value));
    });

  /** Hides the secrets inside a text that are recognisable by their shape, or by a name in front such as `token=`. */
  const hideInText = (template: string) =>
    [
      (text: string) =>
        text.replace(
          /(:\/\/[^\s:/@]*:|^[\w.-]+:(?=\S+@(?:tcp|unix)\())(?!\d+\/)(\S+)(?=@)/g,
          (_all, start, password) => start + hide(password, "PASSWORD"),
        ),
      (text: string) =>
        text.replace(IN_CONNECTION_STRING, (all, start, password) =>
          BARE_VARIABLE.test(password) ? all : start + hide(password, "PASSWORD"),
        ),
      hideNamedValues,
      (text: string) =>
        text.replace(LONG_WORD, (run, at) =>
          looksRandom(run) && !text.slice(0, at).endsWith("sha256:") ? hide(run, "TOKEN") : run,
        ),
    ].reduce((text, change) => mapLiterals(text, change), template);

  /** Hides a whole value that is expected to be a secret. Keeps its placeholders and a scheme such as "Bearer". */
  const hideWhole = (template: string, label: string, options?: { ownName: boolean }) =>
    mapLiterals(template, (literal) => {
      const [, scheme = "", value = ""] = SCHEME.exec(literal) ?? [];
      const isPart = literal !== template && value.length < 8;
      return !value.trim() || isPart || BARE_VARIABLE.test(value) || isPlainlyNoSecret(value, label)
        ? literal
        : scheme + hide(value, label, options);
    });

  const mapped = (map: Record<string, string>, change: (value: string, key: string) => string) =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, hideInText(change(value, key))]));
  const { command, args, env, url, headers, oauth } = config;
  const isSecretOption = (word = "") => /^-[\w-]+$/.test(word) && isSecretName(word);
  const isWholeSecret = (key: string, value: string) =>
    isSecretName(key) || (looksRandom(value) && !/[\s/]/.test(value)) || value.includes("PRIVATE KEY");
  return {
    secrets,
    config: {
      ...config,
      ...(command && { command: hideInText(command) }),
      ...(env && {
        env: mapped(env, (value, key) =>
          isWholeSecret(key, value) ? hideWhole(value, key, { ownName: true }) : value,
        ),
      }),
      ...(args && {
        args: args.map((word, index) =>
          hideInText(
            isSecretOption(args[index - 1]) && !/^-(-[a-z][\w-]*(=.*)?|\w)?$/.test(word)
              ? hideWhole(word, args[index - 1] ?? "")
              : word,
          ),
        ),
      }),
      ...(url && { url: hideInText(url.replace(/(?<=:\/\/)[^\s:/@${}]+(?=@)/, (token) => hide(token, "TOKEN"))) }),
      ...(headers && {
        headers: mapped(headers, (value, key) =>
          HARMLESS_HEADER.test(key)
            ? value
            : hideWhole(value, /^authorization$/i.test(key) ? "TOKEN" : key.replace(/^x-/i, "")),
        ),
      }),
      ...(oauth?.clientSecret && { oauth: { ...oauth, clientSecret: hideWhole(oauth.clientSecret, "CLIENT_SECRET") } }),
    },
  };
}
