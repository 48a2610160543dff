import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Builds a path inside the toolcrib package. This file and the bundled chunks are both two folders below its root. */
export function packagePath(...parts: string[]): string {
  return join(dirname(import.meta.filename), "..", "..", ...parts);
}

export function packageVersion(): string {
  const manifest: { version: string } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  return manifest.version;
}
