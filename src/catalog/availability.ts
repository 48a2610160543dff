import { AND_RESTART_HOST } from "../base/errors.js";
import { inheritedEnvironment } from "../base/process/environment.js";
import { runProcess } from "../base/process/process.js";
import { which } from "../base/process/which.js";
import type { Inspection } from "../policy/sandbox/sandbox.js";
import type { Needs } from "./entry.js";

const LOGIN_TIMEOUT_MS = 5000;
/** How long a successful login check is cached. A failed check is repeated on the next call. */
const LOGIN_LIFETIME_MS = 60_000;

/** Why a tool cannot run on this machine (`message`), and how to fix that (`next`). */
export interface UnmetNeed {
  message: string;
  next: string;
}

interface CheckContext {
  root: string;
  /** A function, so that the disk is read only if the answer is needed. */
  trusted(): boolean;
  /** The names of the environment variables that the task sets. */
  provided?: string[];
}

export type Availability = (needs: Needs, context: CheckContext) => Promise<UnmetNeed | undefined>;

function lacksOnMachine(needs: Needs, { root, provided }: CheckContext): UnmetNeed[] {
  const commands = [...new Set(needs.command)].filter((command) => !which(command, { cwd: root }));
  const variables = (needs.env ?? []).filter((name) => !inheritedEnvironment()[name] && !provided?.includes(name));
  return [
    ...commands.map((command) =>
      command.includes("/")
        ? { message: `${command} is missing or not executable`, next: `check that file (chmod +x ${command})` }
        : { message: `${command} is not on PATH`, next: `install ${command}` },
    ),
    ...variables.map((name) => ({
      message: `${name} is not set`,
      next: `set ${name} ${AND_RESTART_HOST}`,
    })),
  ];
}

/** Returns a function that checks whether this machine has the programs, variables and login that a tool needs. */
export function createAvailability(inspection: Inspection): Availability {
  const loggedInUntil = new Map<string, number>();

  async function isLoggedIn(check: string[], cwd: string): Promise<boolean> {
    const key = JSON.stringify(check);
    if (Date.now() < (loggedInUntil.get(key) ?? 0)) return true;
    const attempt = async () =>
      runProcess(check, {
        cwd,
        launch: await inspection(cwd, { logsIn: true }),
        signal: AbortSignal.timeout(LOGIN_TIMEOUT_MS),
      });
    const result = await attempt().catch(() => undefined);
    if (result?.exitCode === 0) loggedInUntil.set(key, Date.now() + LOGIN_LIFETIME_MS);
    return result?.exitCode === 0;
  }

  return async (needs, context) => {
    const { root, trusted } = context;
    const lacks = lacksOnMachine(needs, context);
    const { login } = needs;
    if (lacks.length === 0 && login && trusted() && !(await isLoggedIn(login.check, root)))
      lacks.push({ message: "it needs a login", next: `run \`${login.fix}\`` });
    if (lacks.length === 0) return undefined;
    return {
      message: lacks.map(({ message }) => message).join(", and "),
      next: `Ask the user to ${lacks.map(({ next }) => next).join(", and to ")}.`,
    };
  };
}
