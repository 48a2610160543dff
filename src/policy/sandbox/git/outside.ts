import type { Launch } from "../../../base/process/process.js";
import { temporarySession } from "../launch.js";
import type { SandboxSpec } from "../spec.js";
import { startBroker } from "./broker.js";
import { confinedGit } from "./confine.js";
import type { BrokerSpec } from "./protocol.js";

const quote = (text: string) => `'${text.replace(/['!]/g, "'\\$&'")}'`;

/** The variables that make every git which a command starts run its hooks and filters in the sandbox `spec`. */
function confiningVariables(spec: SandboxSpec | undefined, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!spec?.git?.hooks && !spec?.git?.commands.length) return {};
  const setup = confinedGit(spec);
  const settings = setup.config.map((setting) => setting.split(/=(.*)/s, 2).map(quote).join("="));
  return { ...setup.env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS ?? [], settings].flat().join(" ") };
}

/** Starts a command outside the sandbox. Its git still uses the task's own stash, and runs hooks in the sandbox `forHooks`. */
export const launchOutside =
  (spec: BrokerSpec, forHooks: SandboxSpec | undefined): Launch =>
  async ({ argv, env }) => {
    const session = temporarySession();
    const broker = await startBroker(spec, env, session.folder);
    return {
      argv,
      env: { ...broker.env, ...confiningVariables(forHooks, env) },
      end: () => broker.close().finally(session.remove),
    };
  };
