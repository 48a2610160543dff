/** The definition of one setting. It does not use zod, because the start-up hook must not load a validation library. */
export interface Setting<T> {
  description: string;
  default: T;
  /** Describes valid values. It completes the error message "<key> must be …". */
  expected: string;
  jsonSchema: object;
  /** Converts the value as written in the file. Returns undefined if it is invalid. */
  read(raw: unknown): T | undefined;
  /**
   * Combines the value so far with a later file's value, `wanted`. By default, `wanted` wins. If the repository is not
   * `trusted`, its value should only be able to make the setting stricter.
   */
  merge?(current: T, wanted: T, trusted: boolean): T;
}

/** The keys under one header of the settings, such as `[tasks]`. */
export type SettingsTable = Record<string, Setting<unknown>>;

export type ValuesOf<Table> = { [Key in keyof Table]: Table[Key] extends Setting<infer T> ? T : never };

/** Reads each item of a list with `read`. A single value counts as a list of one. Undefined if any item is invalid. */
export function readList<T>(raw: unknown, read: (item: unknown) => T | undefined): T[] | undefined {
  const items = [raw].flat().map(read);
  return items.every((item) => item !== undefined) ? items : undefined;
}

const readText = (raw: unknown) => (typeof raw === "string" ? raw.trim() : undefined);

export function number(fallback: number, [minimum, maximum]: [number, number], description: string): Setting<number> {
  return {
    description,
    default: fallback,
    expected: `a number from ${minimum} to ${maximum}`,
    jsonSchema: { type: "number", minimum, maximum },
    read(raw) {
      // Accept a number in quotes, but not one such as "20.000", which may mean twenty thousand.
      const value = typeof raw === "string" && /^\s*\d+(\.\d{1,2})?\s*$/.test(raw) ? Number(raw) : raw;
      return typeof value === "number" && value >= minimum && value <= maximum ? value : undefined;
    },
  };
}

export function count(fallback: number, [minimum, maximum]: [number, number], description: string): Setting<number> {
  const setting = number(fallback, [minimum, maximum], description);
  return {
    ...setting,
    expected: `a whole number from ${minimum} to ${maximum}`,
    jsonSchema: { type: "integer", minimum, maximum },
    read(raw) {
      const value = setting.read(raw);
      return Number.isInteger(value) ? value : undefined;
    },
  };
}

export function flag(fallback: boolean, description: string): Setting<boolean> {
  return {
    description,
    default: fallback,
    expected: "true or false",
    jsonSchema: { type: "boolean" },
    read(raw) {
      const word = typeof raw === "object" ? "" : String(raw).trim().toLowerCase();
      if (["true", "yes", "on", "1"].includes(word)) return true;
      return ["false", "no", "off", "0"].includes(word) ? false : undefined;
    },
  };
}

export function text(description: string): Setting<string> {
  return {
    description,
    default: "",
    expected: "text in quotes",
    jsonSchema: { type: "string" },
    read: readText,
  };
}

export function texts(description: string): Setting<string[]> {
  return {
    description,
    default: [],
    expected: 'a list of texts, such as ["a", "b"]',
    jsonSchema: { type: "array", items: { type: "string" } },
    read: (raw) => readList(raw, readText)?.filter(Boolean),
  };
}

/**
 * A setting that is one of `choices`, listed from loosest to strictest. An untrusted repository can only tighten it.
 */
export function choice<const Word extends string>(
  fallback: Word,
  choices: readonly Word[],
  description: string,
): Setting<Word> {
  return {
    description,
    default: fallback,
    expected: `one of ${choices.map((word) => `"${word}"`).join(", ")}`,
    jsonSchema: { enum: choices },
    read: (raw) => choices.find((word) => word === readText(raw)?.toLowerCase()),
    merge: (current, wanted, trusted) =>
      trusted || choices.indexOf(wanted) > choices.indexOf(current) ? wanted : current,
  };
}

/** A setting that a repository can change only once it is trusted. */
export function trustedOnly<T>(setting: Setting<T>): Setting<T> {
  return { ...setting, merge: (current, wanted, trusted) => (trusted ? wanted : current) };
}

/** A flag that any repository can turn off, and only a trusted one can turn on. */
export function permission(setting: Setting<boolean>): Setting<boolean> {
  return { ...setting, merge: (current, wanted, trusted) => wanted && (trusted || current) };
}
