// Replaces the MCP SDK's Node shims, which would bundle ajv and double the time until the handshake.
export { default as process } from "node:process";

export const CORS_IS_POSSIBLE = false;

/**
 * A validator that accepts everything. The SDK would validate only prompt answers, which toolcrib checks itself, and
 * other servers' results, which toolcrib passes on unchanged.
 */
export class DefaultJsonSchemaValidator {
  getValidator() {
    return (data) => ({ valid: true, data, errorMessage: undefined });
  }
}
