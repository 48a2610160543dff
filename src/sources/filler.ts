import { homedir } from "node:os";
import { unescape as decode } from "node:querystring";
import { unavailable } from "../base/errors.js";
import { webUrl } from "../base/network/addresses.js";
import { isSecretName, MIN_SECRET_LENGTH } from "../policy/secrets/secrets.js";
import { configFileOf } from "./manifest-files.js";
import { expand } from "./placeholders.js";

/** Maps the values of `map`. Drops a value that becomes empty, such as `${TOKEN:-}` if TOKEN is not set. */
export const mapValues = (map: Record<string, string> = {}, change: (value: string, key: string) => string) =>
  Object.fromEntries(
    Object.entries(map).flatMap(([key, value]) => {
      const changed = change(value, key);
      return value && !changed ? [] : [[key, changed] as const];
    }),
  );

/** Fills the placeholders of one source's config, and keeps track of the secrets that went in and of what had no value. */
export class Filler {
  readonly #secrets = new Set<string>();
  readonly #unset = new Set<string>();
  readonly #unknown = new Set<string>();

  /** A variable comes from the first of `variables` that has it. */
  constructor(
    private readonly config: { local?: boolean },
    private readonly root: string,
    private readonly variables: NodeJS.Dict<string>[],
  ) {}

  fill(template: string, { secret = false, bare = true, workspace = this.root } = {}): string {
    const variable = (name: string) =>
      this.variables.map((values) => (Object.hasOwn(values, name) ? values[name] : undefined)).find(Boolean);
    const found = expand(template, { workspace, home: homedir(), variable }, { bare });
    for (const [name, value] of Object.entries(found.used)) if (secret || isSecretName(name)) this.#secrets.add(value);
    for (const name of found.unset) this.#unset.add(name);
    for (const placeholder of found.unknown) this.#unknown.add(placeholder);
    return found.text;
  }

  headers(templates: Record<string, string> | undefined): Record<string, string> {
    return mapValues(templates, (value) => this.fill(value, { secret: true }).trim());
  }

  /** Throws `UNAVAILABLE` if a placeholder had no value. The error names what is missing, and never shows a value. */
  requireValues(): void {
    const unset = [...this.#unset];
    if (this.#unknown.size > 0)
      throw unavailable(
        `it needs a value for ${[...this.#unknown].join(" and ")}`,
        `put \${NAME} in its place in ${configFileOf(this.config)}, and to set that variable`,
      );
    if (unset.length > 0)
      throw unavailable(
        `${unset.join(" and ")} ${unset.length > 1 ? "are" : "is"} not set`,
        "set that, and to restart the agent's host",
      );
  }

  /** The values that results must not show: those that were filled in as secrets, the credentials in `headers`, and `more`. */
  secrets(headers: Record<string, string>, more: string[] = []): string[] {
    const credentials = Object.entries(headers).flatMap(([name, value]) =>
      isSecretName(name) ? value.replace(/^\w+ /, "") : [],
    );
    return [...this.#secrets, ...more, ...credentials].filter(({ length }) => length >= MIN_SECRET_LENGTH);
  }
}

/** Parses a source's address, and checks its headers. `fetch` refuses a password in a URL, so that moves to `headers`. */
export function addressOf(url: string, headers: Record<string, string>): URL {
  const parsed = webUrl(url);
  if (!parsed) throw unavailable("its url is no http or https address", "mend it");
  if (parsed.username)
    headers.Authorization = `Basic ${Buffer.from(decode(`${parsed.username}:${parsed.password}`)).toString("base64")}`;
  const broken = Object.entries(headers).find(([name, value]) => /[^\w-]/.test(name) || /[^\t -\xff]/.test(value));
  if (broken)
    throw unavailable(
      `its header ${broken[0]} has a character that no header can hold`,
      "check its name and its value",
    );
  return Object.assign(parsed, { username: "", password: "" });
}
