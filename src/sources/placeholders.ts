import { basename } from "node:path";

/** Matches `${NAME}`, a bare `$NAME`, and OpenCode's `{env:NAME}` and `{file:PATH}`. */
const PLACEHOLDER = /\$\{([^{}]*)\}|\{((?:env|file):[^{}]*)\}|\$([A-Z_][A-Z\d_]*)\b/g;
const VARIABLE = /^(?:env:)?([A-Za-z_]\w*)(?::?-(.*))?$/s;
const WORKSPACE_NAMES = /^workspace(Folder|Root)?$|^CLAUDE_PROJECT_DIR$/;

export interface Expansion {
  text: string;
  /** The values that came from variables, by name. */
  used: Record<string, string>;
  /** Variables that have neither a value nor a default. */
  unset: string[];
  /** Placeholders that only a particular host can fill, such as VS Code's `${input:key}`. */
  unknown: string[];
}

export interface Values {
  workspace: string;
  home: string;
  variable(name: string): string | undefined;
}

/**
 * Fills `template` in one pass. A bare `$NAME` may be meant for a shell, so it is filled only if `bare` is true and the
 * variable is set.
 */
export function expand(template: string, { workspace, home, variable }: Values, { bare = true } = {}): Expansion {
  const found: Expansion = { text: "", used: {}, unset: [], unknown: [] };
  const fill = (whole: string, braced?: string, prefixed?: string, plain?: string) => {
    const [, name, fallback] = VARIABLE.exec((braced ?? prefixed ?? plain ?? "").trim()) ?? [];
    if (plain && !(bare && variable(plain))) return whole;
    if (name && WORKSPACE_NAMES.test(name)) return workspace;
    if (name === "workspaceFolderBasename") return basename(workspace);
    if (name === "userHome") return home;
    if (name === "pathSeparator" || braced === "/") return "/";
    const value = name && variable(name);
    if (name && value) found.used[name] = value;
    else if (!name) found.unknown.push(whole);
    else if (fallback === undefined) found.unset.push(name);
    return value || (fallback ?? "");
  };
  found.text = (template.startsWith("~/") ? home : "") + template.replace(/^~(?=\/)/, "").replace(PLACEHOLDER, fill);
  return found;
}

/** The variables that `template` names. */
export function variablesIn(template: string): string[] {
  const names = new Set<string>();
  expand(template, { workspace: "", home: "", variable: (name) => void names.add(name) });
  return [...names];
}

/**
 * Applies `change` to the literal text of `template`: the text between placeholders, and the placeholders' defaults.
 */
export function mapLiterals(template: string, change: (literal: string) => string): string {
  return template
    .split(/(\$\{[^{}]*\}|\{(?:env|file):[^{}]*\})/)
    .map((part, index) => {
      if (index % 2 === 0) return part && change(part);
      const [, , fallback] = VARIABLE.exec(part.slice(2, -1)) ?? [];
      return fallback && change(fallback) !== fallback ? change(fallback) : part;
    })
    .join("");
}
