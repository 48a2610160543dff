import { join } from "node:path";
import type { ErrorCode } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { packagePath } from "../../base/package.js";

/** What the portal asks of the process in which TypeScript tools are loaded. It goes to that process's stdin. */
export type ModuleJob = { cacheFolder: string; definedIn: string } & (
  | { action: "describe"; files: string[] }
  | { action: "run" | "preview"; file: string; name: string; input: JsonObject; root: string }
);

/** What comes back, as lines of JSON on a pipe of its own, where nothing that a tool prints can mix with it. */
export type ModuleMessage =
  | { type: "described"; tools: JsonObject[]; imported: string[] }
  | { type: "broken"; message: string; file?: string | undefined; line?: number | undefined; imported: string[] }
  | { type: "progress" | "log"; text: string }
  | { type: "attachment"; attachment: { type: "image" | "audio"; mimeType: string; data: string } }
  | { type: "result"; data: unknown }
  | { type: "invalid"; faults: string[] }
  | { type: "error"; code: ErrorCode; message: string; next: string; data: object | null };

export const moduleHost = (): string[] => [process.execPath, packagePath("dist", "library", "module-host.js")];

export const compiledModules = (cacheFolder: string): string => join(cacheFolder, "modules");
