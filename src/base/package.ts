import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Source files and bundled chunks both sit two folders below the package's root. */
export function packagePath(...parts: string[]): string {
  return join(dirname(import.meta.filename), "..", "..", ...parts);
}

export function packageVersion(): string {
  const manifest: { version: string } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  return manifest.version;
}
