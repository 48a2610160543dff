/** Holds, as JSON, what each of a task's variables was before. */
const SAVED_VALUES = "TOOLCRIB_BEFORE_TASK";

/** The environment of a host that runs in a task. */
export function withTaskVariables(own: NodeJS.ProcessEnv, variables: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const before = Object.keys(variables).map((name) => [name, own[name] ?? null]);
  return { ...own, ...variables, [SAVED_VALUES]: JSON.stringify(before) };
}

/** Undoes that for the host's toolcrib, which may work in another task or the main checkout, and gives each its own. */
export function forgetTaskVariables(env: NodeJS.ProcessEnv): void {
  const before: [string, string | null][] = env[SAVED_VALUES]?.startsWith("[") ? JSON.parse(env[SAVED_VALUES]) : [];
  for (const [name, value] of [...before, [SAVED_VALUES, null] as const]) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
}
