// Which checkouts a host's call would change, and whether its session may change those.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { ToolError } from "../../base/errors.js";
import { type Checkout, isWithin, realLocation, relativePath } from "../../base/files/paths.js";
import { isBare } from "../../base/git/main-checkout.js";
import { checkoutAt, locateCheckout } from "../../base/git/repository.js";
import { userSettingsFolder } from "../../base/settings/settings.js";
import { userStateFolder } from "../../base/state-folders.js";
import { HOSTS } from "../../hosts/hosts.js";
import { type Card, readCards } from "../../tasks/cards/read.js";
import type { HookEvent } from "./event.js";

export interface Place {
  checkout: Checkout;
  task: string | null;
}

/** Resolves links as far as it can. A host's command may name a path that toolcrib cannot open, as with `sudo`. */
export function locationOf(path: string): string {
  try {
    return realLocation(path);
  } catch {
    return join(locationOf(dirname(path)), basename(path));
  }
}

/** The checkouts of an event's repository. */
export class Places {
  readonly #cards: Card[];

  constructor(private readonly event: HookEvent) {
    this.#cards = readCards(event.stateFolder);
  }

  at(root: string): Place {
    return {
      checkout: checkoutAt(root, this.event.stateFolder),
      task: this.#cards.find(({ path }) => path === root)?.id ?? null,
    };
  }

  /** The checkout that an absolute path is in. A submodule belongs to the checkout around it. Undefined for any other place. */
  of(path: string): Place | undefined {
    const { git, root: own } = this.event.repository;
    const real = locationOf(path);
    if (!git) return isWithin(own, real) ? this.at(own) : undefined;
    for (let folder = real; folder !== dirname(folder); folder = dirname(folder)) {
      const found = existsSync(join(folder, ".git")) ? locateCheckout(folder).git : undefined;
      if (found?.commonDir === git.commonDir && !isBare(found.dir)) return this.at(folder);
    }
    return undefined;
  }

  /** The open tasks that the session is in. */
  get own(): Card[] {
    const entered = this.event.session.tasks;
    return this.#cards.filter(({ id }) => entered.includes(id));
  }

  /** Throws if the session is in a task, and one of `paths` is in the main checkout or in another task. */
  refuseOthers(paths: string[], isCommand: boolean): void {
    const { own } = this;
    const task = own.at(-1);
    const { runTask, repository } = this.event;
    // The sandbox holds an unattended command, and nothing but this holds such an edit.
    const stray =
      runTask &&
      !isCommand &&
      paths.find(
        (path) =>
          !this.of(path) || (this.of(path)?.task !== runTask && this.of(path)?.checkout.root !== repository.main),
      );
    if (stray)
      throw new ToolError("OUTSIDE_WORKSPACE", `You run unattended, and ${stray} is outside your task.`, {
        next: `Write only in ${repository.root}.`,
      });
    for (const path of task ? paths : []) {
      const place = this.of(path);
      const root = place?.checkout.root;
      const isOthers = place?.task ? !own.some(({ id }) => id === place.task) : root === this.event.repository.main;
      if (!task || !root || !isOthers) continue;
      const meant = join(task.path, relativePath(root, locationOf(path)));
      const where = place.task ? `the task ${place.task}` : "the main checkout";
      throw new ToolError(
        "OUTSIDE_WORKSPACE",
        `You work in the task ${task.id}, and this would change ${where}, at ${path}.`,
        {
          next: isCommand
            ? `Work in ${meant} instead: begin the command with cd ${task.path} &&, and name no path outside it.`
            : `Use ${meant} instead.`,
        },
      );
    }
  }
}

/** Whether a path that is no ordinary file of a checkout decides what agents may do: git's folder, or a person's own settings. */
export function governsFromOutside(path: string, place: Place | undefined, { repository }: HookEvent): boolean {
  const real = locationOf(path);
  const gitFolder = repository.git?.commonDir;
  // The worktrees of a bare repository are often kept in git's folder.
  if (gitFolder && isWithin(gitFolder, real) && !(place && isWithin(gitFolder, place.checkout.root))) return true;
  if (place) return real === join(place.checkout.root, ".git");
  const inHome = [".gitconfig", ...HOSTS.flatMap(({ userSettings = [] }) => userSettings)].map((file) =>
    resolve(homedir(), file),
  );
  return [userSettingsFolder(), userStateFolder(), ...inHome].some((folder) => isWithin(locationOf(folder), real));
}
