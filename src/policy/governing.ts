import { join, resolve, sep } from "node:path";
import { entryAt, isWithin, realLocation, relativePath } from "../base/files/paths.js";
import { SETTINGS_FILES } from "../base/settings/settings.js";
import { HOSTS } from "../hosts/hosts.js";

/**
 * The governing files: those that decide what an agent may do, or that run without approval. They are settings, tool
 * definitions, git hooks, and the hosts' configuration.
 */
const GOVERNING = [
  ...SETTINGS_FILES,
  "agent-tools.yaml",
  ".toolcrib",
  ".husky",
  ".githooks",
  ".pre-commit-config.yaml",
  "lefthook.yml",
  ".lefthook.yml",
  "lefthook-local.yml",
  ...new Set(HOSTS.flatMap(({ governing }) => governing)),
];

/** The governing paths of the checkout, relative to `root`. If one is a link, its target is included too. */
export function governingPaths(root: string, extraPaths: string[]): string[] {
  const extra = extraPaths.filter(Boolean).map((path) => resolve(root, path));
  // `root` has no links in it, so a top-level name resolves elsewhere only if that name is itself a link.
  const mayLeadElsewhere = (path: string) => {
    const entry = entryAt(root + sep + path);
    return entry && (entry.isSymbolicLink() || path.includes("/"));
  };
  const linked = [...GOVERNING.filter(mayLeadElsewhere).map((path) => join(root, path)), ...extra.filter(entryAt)];
  const inside = [...extra, ...linked.map((path) => realLocation(path))].filter(
    (path) => path !== root && isWithin(root, path),
  );
  return [...new Set([...GOVERNING, ...inside.map((path) => relativePath(root, path))])];
}

/**
 * The governing path that a change to `path` would affect, if any. A change to a folder affects every path inside it,
 * whether or not that path exists yet.
 */
export function governingAt(path: string, governing: string[]): string | undefined {
  // File names on macOS and Windows are case-insensitive.
  const changed = `${path.toLowerCase()}/`;
  return governing.find(
    (candidate) =>
      changed.startsWith(`${candidate.toLowerCase()}/`) || `${candidate.toLowerCase()}/`.startsWith(changed),
  );
}
