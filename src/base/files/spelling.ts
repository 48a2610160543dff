import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Only a name with a space or a letter beyond ASCII can be encoded in more than one way. */
const HAS_VARIANTS = /[^!-~]/;

/** "é" can be one code point or two, and macOS puts a narrow space into the names of screenshots. */
const appearanceOf = (name: string) => name.normalize().replace(/\p{Zs}/gu, " ");

function lookalikesIn(folder: string, name: string): string[] {
  try {
    return readdirSync(folder).filter((other) => appearanceOf(other) === appearanceOf(name));
  } catch {
    return [];
  }
}

/** Replaces each missing part of an absolute path with the existing name that looks the same, if there is just one. */
export function spelledAsOnDisk(path: string): string {
  if (!HAS_VARIANTS.test(path) || dirname(path) === path || existsSync(path)) return path;
  const folder = spelledAsOnDisk(dirname(path));
  const name = basename(path);
  const [only, ...others] = HAS_VARIANTS.test(name) ? lookalikesIn(folder, name) : [];
  return join(folder, only && others.length === 0 ? only : name);
}
