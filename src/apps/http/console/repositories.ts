import { existsSync } from "node:fs";
import { basename } from "node:path";
import { idOfRepository, repositoriesInUse } from "../../../base/repositories.js";
import { stateFolder } from "../../../base/state-folders.js";
import { openPortal, type Portal } from "../../../portal/portal.js";
import type { Store } from "../../../store/records.js";
import { taskReader } from "./task.js";
import { Tickets } from "./tickets.js";
import { ALL, type RepositoryName } from "./wire.js";
import { workReader } from "./work.js";

const LOOK_INTERVAL_MS = 2000;

function serve(portal: Portal) {
  const { main } = portal.repository;
  const name: RepositoryName = { id: idOfRepository(portal.repository), name: basename(main), path: main };
  return {
    ...name,
    portal,
    tickets: new Tickets(),
    readWork: workReader(portal, name.id),
    readTask: taskReader(portal),
  };
}

/** A repository that a console shows, with the caches that belong to it. */
export type Served = ReturnType<typeof serve>;

/** The repositories of one console: the one that it was started in, and with `coversAll` every other that is in use. */
export class Repositories {
  readonly home: Served;
  readonly #others = new Map<string, Served>();
  /** A folder outside git counts only if agents have worked in it. */
  readonly #isHomeInUse: boolean;
  #present: Served[] = [];
  #lookedAt = 0;

  constructor(
    portal: Portal,
    private readonly coversAll: boolean,
  ) {
    this.home = serve(portal);
    this.#isHomeInUse = !coversAll || portal.repository.git !== undefined || existsSync(stateFolder(portal.repository));
  }

  /** What a page shows until the person picks something else. */
  get usual(): string {
    return this.coversAll && !this.home.portal.repository.git ? ALL : this.home.id;
  }

  list(): [Served, ...Served[]] {
    if (this.coversAll && Date.now() - this.#lookedAt > LOOK_INTERVAL_MS) {
      this.#lookedAt = Date.now();
      this.#present = repositoriesInUse()
        .filter(({ main }) => main !== this.home.path)
        .map(({ main }) => {
          const served = this.#others.get(main) ?? serve(openPortal(main));
          this.#others.set(main, served);
          return served;
        });
    }
    const [first = this.home, ...rest] = this.#isHomeInUse ? [this.home, ...this.#present] : this.#present;
    return [first, ...rest];
  }

  /** The repositories that a page has picked. */
  picked(choice = this.usual): [Served, ...Served[]] {
    const all = this.list();
    return choice === ALL ? all : [all.find(({ id }) => id === choice) ?? all[0]];
  }

  /** The repository whose store `has` a record, or else the picked one. Ids are random, so a link needs to name no repository. */
  async find(choice: string | undefined, has?: (store: Store) => Promise<unknown>): Promise<Served> {
    const [picked] = this.picked(choice);
    const all = [...new Set([picked, ...this.list()])];
    for (const served of has && all.length > 1 ? all : [])
      if (await has?.(served.portal.store).catch(() => undefined)) return served;
    return picked;
  }

  async close(): Promise<void> {
    await Promise.all([this.home, ...this.#others.values()].map(({ portal }) => portal.close()));
  }
}
