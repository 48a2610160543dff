import type { GitGuard } from "../../base/git/git.js";
import { randomHex, sha256 } from "../../base/hash.js";
import type { Launch } from "../../base/process/process.js";
import type { Check } from "../../base/settings/checks.js";
import { deniedHosts } from "../../policy/denial.js";
import { grantedHosts, listGrants } from "../../policy/grants.js";
import type { Place } from "../../policy/sandbox/sandbox.js";
import { type Confinement, defaultConfinement } from "../../policy/sandbox/spec.js";
import type { SandboxAccess, Workplace } from "../../tasks/services.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { Decided } from "../decide.js";
import type { Services } from "../services/services.js";

/** Stands in for a step whose scripts are not those that a person has approved to run outside. */
const NOT_APPROVED: Launch = async ({ env }) => ({
  argv: [
    process.execPath,
    "--eval",
    'console.error("toolcrib: this step runs outside the sandbox, and its scripts here are not the ones that the user has approved. In the task, verify asks about a check, and task.resume about setup."); process.exit(126)',
  ],
  env,
  end: async () => {},
});

/**
 * How one call starts the repository's code. Whatever policy has not let out is confined, even in a call that was not
 * expected to run any.
 */
export class CallSandbox implements SandboxAccess {
  /** Whether a git of this call has been set up to run hooks in the sandbox. */
  hasConfinedHooks = false;

  constructor(
    private readonly services: Services,
    private readonly context: CheckoutContext,
    private readonly decided: Decided,
    /** The name under which the sandbox notes what it refuses. */
    private readonly report: string,
    private readonly variables: string[] | undefined,
  ) {}

  get #confinement(): Confinement | undefined {
    const { confinement, leavesSandbox } = this.decided.verdict;
    return confinement ?? (leavesSandbox ? undefined : defaultConfinement(this.context.settings));
  }

  async #placeOf(workplace: Workplace): Promise<Place> {
    const { taskServices, task } = this.context;
    const { portsOf, processesFolderOf } = await import("../../tasks/worktree/workplace.js");
    const own = workplace.id === undefined ? undefined : { id: workplace.id, branch: workplace.branch };
    return {
      root: workplace.path,
      workplace: own,
      // A temporary worktree, such as a merge's, has the grants of the task that it is for.
      task: own?.id.startsWith("tsk_") ? own.id : task,
      ports: this.#confinement?.writable ? await portsOf(taskServices, workplace) : [],
      processes: processesFolderOf(taskServices, workplace),
      deniedHosts: () => deniedHosts(this.context.store, this.context.root),
      report: this.report,
      variables: this.variables,
    };
  }

  /** How the call's own programs start. One that runs outside still has its git hooks confined, and the task's own stash. */
  readonly launch: Launch = async (command) => {
    const { confinement, confinesOnlyHooks, usesStash } = this.decided.verdict;
    const { sandbox } = this.services;
    const isInside = confinement && !confinesOnlyHooks;
    if (!confinement && !usesStash) return { ...command, end: async () => {} };
    const place = await this.#placeOf(this.context.workplace);
    const spec = confinement && (await sandbox.specFor(confinement, place));
    if (isInside && spec) return (await import("../../policy/sandbox/launch.js")).launchFrom(spec)(command);
    const { launchOutside } = await import("../../policy/sandbox/git/outside.js");
    const git = usesStash ? await sandbox.gitAccess(place) : undefined;
    return launchOutside({ checkout: this.context.checkout, git, sandbox: undefined }, spec)(command);
  };

  async specForBackground(workplace: Workplace, folders: Pick<Place, "background" | "temporary">) {
    const { confinement, confinesOnlyHooks } = this.decided.verdict;
    if (!confinement || confinesOnlyHooks) return undefined;
    return this.services.sandbox.specFor(confinement, { ...(await this.#placeOf(workplace)), ...folders });
  }

  async launchStep(workplace: Workplace, step: Check): Promise<Launch | undefined> {
    const { sandbox, repository } = this.services;
    const confinement = this.#confinement;
    if (!confinement || this.context.settings.sandbox.mode === "off") return undefined;
    const { inspectCommand } = await import("../../policy/scripts/inspect.js");
    const { packageManagers, scripts } = inspectCommand(step.command, workplace.path, workplace.path);
    // A private copy of a task leads back into it: by links to large files, and by the paths in a virtual environment.
    const own = this.context.workplace;
    const shown = [...(confinement.shown ?? []), ...(workplace.id === own.id ? [own.path] : [])];
    const launch = await sandbox.launcher({ ...confinement, packageManagers, shown }, await this.#placeOf(workplace));
    if (!launch || step.sandbox !== false || this.context.settings.sandbox.mode === "required") return launch;
    const { key } = (await import("../../policy/leaving-sandbox.js")).askAboutStep(step.command, scripts());
    const isApproved =
      this.decided.verdict.rulings.some((ruling) => ruling.key === key) ||
      listGrants(repository).some(({ keys }) => keys.includes(sha256(key)));
    return isApproved ? undefined : NOT_APPROVED;
  }

  async rights(): Promise<string> {
    const { sandbox, repository } = this.services;
    const { settings, task } = this.context;
    const confinement = this.#confinement;
    // An approval to leave the sandbox holds for this call's files alone.
    if (this.decided.verdict.leavesSandbox) return randomHex();
    const granted = [true, false].map((installs) => grantedHosts(repository, task, installs));
    return sha256(JSON.stringify([confinement, granted, settings.sandbox, (await sandbox.state()).on]));
  }

  gitGuard(workplace: Workplace): GitGuard {
    const confinement = this.#confinement;
    const guard = confinement && this.services.sandbox.gitGuard(confinement, () => this.#placeOf(workplace));
    return async (root, args) => {
      const setup = await guard?.(root, args);
      this.hasConfinedHooks ||= setup?.env.TOOLCRIB_HOOKS !== undefined;
      return setup;
    };
  }
}
