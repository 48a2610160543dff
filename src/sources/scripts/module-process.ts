import { join } from "node:path";
import type { ErrorCode } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { packagePath } from "../../base/package.js";

/** A job for the module host, the child process that loads TypeScript tools. It is sent on that process's stdin. */
export type ModuleJob = { cacheFolder: string; definedIn: string } & (
  | { action: "describe"; files: string[] }
  | { action: "run" | "preview"; file: string; name: string; input: JsonObject; root: string }
);

/** The module host's replies. They are JSON lines on a separate pipe, so a tool's own output cannot mix with them. */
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
