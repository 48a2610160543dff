// Stands in for the MCP SDK's Node shims, which would bundle ajv and double the time to the handshake.
export { default as process } from "node:process";

export const CORS_IS_POSSIBLE = false;

/** The SDK would use this on the answer to a prompt, which toolcrib checks itself, and on results that it passes on as they are. */
export class DefaultJsonSchemaValidator {
  getValidator() {
    return (data) => ({ valid: true, data, errorMessage: undefined });
  }
}
