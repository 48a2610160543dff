/** Gemini CLI hands a server `NAME=$NAME` for a variable that its entry names but the user has not set. */
export function forgetUnexpanded(env: NodeJS.ProcessEnv): void {
  for (const [name, value] of Object.entries(env)) if (value === `$${name}`) delete env[name];
}
