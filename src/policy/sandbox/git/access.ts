import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { namesIn } from "../../../base/files/paths.js";
import type { GitConfig } from "../../../base/git/config.js";
import type { Repository } from "../../../base/git/repository.js";
import { expandHome } from "../../../base/process/which.js";
import type { GitAccess } from "../spec.js";

/** The settings whose values are commands that git runs on a checkout's files. */
const COMMANDS = /^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|diff\.(external|.*\.(textconv|command)))$/;
const FILE_SETTINGS = [
  "core.excludesfile",
  "core.attributesfile",
  "commit.template",
  "init.templatedir",
  "http.sslcainfo",
];

/**
 * The folder that git runs hooks from, if there can be any. If a worktree lacks it, as happens with husky's ignored folder,
 * it is the main checkout's.
 */
function hooksFolder({ values }: GitConfig, { main, git }: Repository, root: string): string | undefined {
  const configured = expandHome(values.get("core.hookspath") ?? "");
  if (configured === "/dev/null") return undefined;
  if (configured)
    return [root, main].map((folder) => resolve(folder, configured)).find(existsSync) ?? resolve(root, configured);
  const folder = join(git?.commonDir ?? "", "hooks");
  return namesIn(folder).some((name) => !name.endsWith(".sample")) ? folder : undefined;
}

/** Reads what the sandbox must know of git's configuration, for the checkout at `root`. */
export async function gitAccess(
  config: GitConfig,
  repository: Repository,
  root: string,
  task: GitAccess["task"],
): Promise<GitAccess> {
  const { values } = config;
  const settings = [...values].filter(
    ([name, command]) => COMMANDS.test(name) && command && !/^git[- ]lfs /.test(command),
  );
  const { runsCheckoutCode } = settings.length > 0 ? await import("../../scripts/checkout-code.js") : {};
  const own = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const hooks = hooksFolder(config, repository, root);
  const named = FILE_SETTINGS.flatMap((name) => values.get(name) || []).map((path) => resolve(root, expandHome(path)));
  return {
    files: [...config.files, join(own, "ignore"), join(own, "attributes"), ...named, ...(hooks ? [hooks] : [])],
    hooks,
    commands: settings.filter(([, command]) => runsCheckoutCode?.(command, { cwd: root, root, governing: [] })),
    readsNeedAccess:
      existsSync(join(repository.git?.commonDir ?? "", "lfs")) ||
      [...values.keys()].some((name) => /^remote\..*\.promisor$/.test(name)),
    task,
  };
}
