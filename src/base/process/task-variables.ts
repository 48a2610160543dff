/** The name of the variable that saves, as JSON, the values that a task's variables have replaced. */
const SAVED_VALUES = "TOOLCRIB_BEFORE_TASK";

/** Builds the environment for a host that runs in a task: `own`, plus the task's `variables`. */
export function withTaskVariables(own: NodeJS.ProcessEnv, variables: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const before = Object.keys(variables).map((name) => [name, own[name] ?? null]);
  return { ...own, ...variables, [SAVED_VALUES]: JSON.stringify(before) };
}

/**
 * Undoes `withTaskVariables` in a toolcrib that the host has started. That toolcrib may also work in another task or in
 * the main checkout, and gives each of them its own variables.
 */
export function removeTaskVariables(env: NodeJS.ProcessEnv): void {
  const before: [string, string | null][] = env[SAVED_VALUES]?.startsWith("[") ? JSON.parse(env[SAVED_VALUES]) : [];
  for (const [name, value] of [...before, [SAVED_VALUES, null] as const]) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
}
