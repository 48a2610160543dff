import { requireRoot } from "../../base/files/paths.js";
import { Trash } from "../../base/files/trash.js";
import { gitIn } from "../../base/git/git.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import type { Settings } from "../../base/settings/schema.js";
import { SecretValues } from "../../policy/secrets/secret-values.js";
import { secretsIn } from "../../policy/secrets/secrets.js";
import { configsOf } from "../../sources/config.js";
import { currentCatalog, findTool } from "../../sources/find-tool.js";
import type { DecideContext } from "../../sources/source.js";
import { runnerOf } from "../../sources/sources.js";
import type { Task } from "../../store/work.js";
import type { SandboxAccess } from "../../tasks/services.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import { pickCheckout } from "./checkout.js";
import { useLoginShell } from "./login-shell.js";
import type { Services } from "./services.js";

const LISTING_TIMEOUT_MS = 3000;

/** The parts of a context that a call provides. By default nothing cancels the work, and progress is discarded. */
export interface ContextOptions
  extends Partial<Pick<CheckoutContext, "signal" | "progress" | "log" | "isPerson" | "approved">> {
  secrets?: SecretValues;
  warn?(message: string): void;
  /** Whether a search waits for MCP servers that have not listed their tools yet. */
  waitsForServers?: boolean | undefined;
}

const ignore = () => {};

const refuseToRun = () => Promise.reject(new Error("The repository's code cannot run before policy has allowed it."));
const NOT_ALLOWED_YET: SandboxAccess = {
  launchStep: refuseToRun,
  rights: refuseToRun,
  specForBackground: refuseToRun,
  gitGuard: () => undefined,
};

/**
 * Opens a checkout (see `pickCheckout`), for a call or for anything else that needs one.
 * The context cannot run any of the checkout's code: only the execute step adds that.
 */
export async function openContext(services: Services, taskSession: unknown, options: ContextOptions = {}) {
  const { checkout, task } = await pickCheckout(services, typeof taskSession === "string" ? taskSession : undefined);
  const { settings, problems } = await services.settings();
  await useLoginShell(services, settings, false);
  const {
    signal = new AbortController().signal,
    progress = ignore,
    log = ignore,
    warn = ignore,
    secrets = new SecretValues(),
  } = options;
  const { repository, stateFolder, store, locks, hooksPath, servers, resources, trusted } = services;
  const { root } = checkout;
  const { mask } = secrets;
  const context: DecideContext = {
    root,
    checkout,
    task: task?.id ?? null,
    workplace: task ?? { path: root },
    isPerson: options.isPerson ?? false,
    approved: options.approved,
    mainCheckout: repository.main,
    settings,
    store,
    servers,
    trusted,
    configsOf: async (source) => configsOf(source, await services.catalog.config()),
    signal,
    progress,
    log,
    mask,
    hide: secrets.add,
    secrets: () => secrets.values,
    git: gitIn(root, signal),
    trash: new Trash(stateFolder, root),
    taskServices: {
      repository,
      stateFolder,
      store,
      locks,
      hooksPath,
      settings,
      signal,
      mask,
      progress,
      warn,
      checkpointDatabase: services.checkpoints.open,
      call: undefined,
      learnSecrets: (path) => services.checkoutSecrets.collect(path, secrets.add, { isFresh: true }),
      stopServersIn: async (path) => void (await Promise.all([servers.stopIn(path), resources.leave(path)])),
      sandbox: NOT_ALLOWED_YET,
    },
    catalog: {
      current: () => currentCatalog(services, { timeoutMs: options.waitsForServers ? LISTING_TIMEOUT_MS : 0 }),
      find: (name) => findTool(services, name, (server) => servers.refresh(server, context)),
    },
    async lacks(tool) {
      const { lacks } = runnerOf(tool);
      return lacks ? lacks(tool, context) : tool.needs && context.unmet(tool.needs);
    },
    unmet: (needs) =>
      services.availability(needs, { root, trusted, provided: task && Object.keys(settings.tasks.env) }),
    governing: () => services.governing(root),
    inspection: () => services.sandbox.inspection(root),
    resource: (name, create) => resources.get(name, create),
    exclusively: (name, action) =>
      locks.hold(
        `${name} ${root}`,
        () => {
          requireRoot(root);
          return action();
        },
        signal,
      ),
  };
  await hideSecrets(services, context, task);
  return { context, task, problems };
}

export type OpenContext = Awaited<ReturnType<typeof openContext>>;

/** The secrets in the portal's own environment, including the variables that `[secrets] env` names. */
export const environmentSecrets = (services: Services, { secrets }: Settings): string[] => [
  ...secrets.env.flatMap((name) => inheritedEnvironment()[name] || []),
  ...services.secrets,
];

/** Makes the context mask the secrets in the portal's environment, in secret files, and in the task's `[tasks] env` variables. */
export async function hideSecrets(services: Services, context: CheckoutContext, task: Task | undefined): Promise<void> {
  const { settings, taskServices, hide } = context;
  hide(environmentSecrets(services, settings));
  await services.checkoutSecrets.collect(task && !task.elsewhere ? task.path : context.root, hide);
  if (!task || Object.keys(settings.tasks.env).length === 0) return;
  const { environmentOf } = await import("../../tasks/worktree/workplace.js");
  hide(secretsIn(await environmentOf(taskServices, task), settings.secrets.env));
}
