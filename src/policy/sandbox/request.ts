import { ToolError } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { HOST_EXAMPLES, readHostPattern } from "../../base/network/hosts.js";
import { clip } from "../../base/text.js";

/** What a caller asks for beyond the usual sandbox. Every tool that runs a checkout's code takes these two fields. */
export interface SandboxRequest {
  hosts: string[];
  /** false asks to run outside the sandbox. true insists on running inside. */
  sandbox: boolean | undefined;
}

export const NO_REQUEST: SandboxRequest = { hosts: [], sandbox: undefined };
export const MAX_HOSTS = 20;

export const SANDBOX_FIELDS = {
  hosts: {
    type: "array",
    items: { type: "string" },
    maxItems: MAX_HOSTS,
    description: "What the sandbox has blocked and the call needs. Asks the user.",
  },
  sandbox: { type: "boolean", description: "false runs it outside the sandbox, which asks the user." },
};

/** A tool's input schema with the two fields added. */
export const withSandboxFields = (schema: JsonObject): JsonObject => ({
  ...schema,
  properties: { ...(isObject(schema.properties) && schema.properties), ...SANDBOX_FIELDS },
});

/** Reads the two fields, whose types have been validated. */
export function readSandboxRequest({ hosts, sandbox }: JsonObject): SandboxRequest {
  const patterns = (Array.isArray(hosts) ? hosts : []).map((written) => {
    const pattern = readHostPattern(String(written));
    if (pattern) return pattern;
    throw new ToolError("VALIDATION_ERROR", `"${clip(String(written), 100)}" in hosts is not a host.`, {
      next: `Write each as ${HOST_EXAMPLES}.`,
    });
  });
  return { hosts: [...new Set(patterns)], sandbox: typeof sandbox === "boolean" ? sandbox : undefined };
}
