/** Holds, as JSON, what each of a task's variables was before. */
const BEFORE = "TOOLCRIB_BEFORE_TASK";

/** The environment of a host that runs in a task. */
export function withTaskVariables(own: NodeJS.ProcessEnv, variables: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const before = Object.keys(variables).map((name) => [name, own[name] ?? null]);
  return { ...own, ...variables, [BEFORE]: JSON.stringify(before) };
}

/** Undoes that for the host's toolcrib, which may work in another task or the main checkout, and gives each its own. */
export function forgetTaskVariables(env: NodeJS.ProcessEnv): void {
  const before: [string, string | null][] = env[BEFORE]?.startsWith("[") ? JSON.parse(env[BEFORE]) : [];
  for (const [name, value] of [...before, [BEFORE, null] as const]) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
}
