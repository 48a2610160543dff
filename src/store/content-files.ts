import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../base/files/atomic.js";
import type { Contents } from "./backend.js";

export function contentFiles(folder: string): Contents {
  const pathOf = (hash: string) => join(folder, hash.slice(0, 2), hash);
  return {
    async put(hash, content) {
      const path = pathOf(hash);
      if (!existsSync(path) || !readFileSync(path).equals(content)) writeAtomically(path, content);
    },
    drop: async (hash) => rmSync(pathOf(hash), { force: true }),
    fileOf: async (hash) => (existsSync(pathOf(hash)) ? pathOf(hash) : undefined),
  };
}
