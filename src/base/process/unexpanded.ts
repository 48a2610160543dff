/**
 * Removes variables whose value is their own name. Gemini CLI passes `NAME=$NAME` to an MCP server if the server's
 * config names a variable that the user has not set.
 */
export function removeUnexpanded(env: NodeJS.ProcessEnv): void {
  for (const [name, value] of Object.entries(env)) if (value === `$${name}`) delete env[name];
}
