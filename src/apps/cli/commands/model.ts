import { setTimeout as sleep } from "node:timers/promises";
import { locateRepository, type Repository } from "../../../base/git/repository.js";
import { plural } from "../../../base/text.js";
import { indexInBackground } from "../../../catalog/embeddings/indexer.js";
import { installModel, modelSource, removeModel } from "../../../catalog/embeddings/install.js";
import type { InstalledModel } from "../../../catalog/embeddings/installed.js";
import { withVectorCache } from "../../../catalog/embeddings/vector-cache.js";
import { readSkills } from "../../../catalog/skills.js";
import { passagesOf } from "../../../catalog/tool-search.js";
import { LiveCatalog } from "../../../sources/live-catalog.js";
import { print, warn } from "../output.js";

/** Enough for a few hundred tools. A larger catalog is finished in the background. */
const MAX_WAIT_MS = 45_000;
const POLL_MS = 250;

/** Makes the vectors of a repository's tools and skills. Returns how many texts are still waiting when the time is up. */
async function indexRepository(model: InstalledModel, repository: Repository): Promise<number> {
  const { tools } = await new LiveCatalog(repository, {}).current();
  const skills = readSkills(repository.main).map((skill) => ({ ...skill, inputSchema: {} }));
  const deadline = performance.now() + MAX_WAIT_MS;
  let waiting = await indexInBackground(model, passagesOf([...skills, ...tools]));
  if (waiting > 0)
    warn(`Indexing ${plural(tools.length, "tool")}. This goes on in the background if you press Ctrl-C.`);
  while (waiting > 0 && performance.now() < deadline) {
    await sleep(POLL_MS);
    waiting = withVectorCache(model, (cache) => cache.countQueued());
  }
  return waiting;
}

export async function install(cwd: string, given: string | undefined): Promise<void> {
  const repository = locateRepository(cwd);
  const source = modelSource(cwd, given);
  warn(`${source.isFolder ? "Copying" : "Downloading"} ${source.name}.`);
  const model = await installModel(source);
  print(`Installed ${model.name}. Search now also goes by meaning, in all your repositories.`);
  const waiting = await indexRepository(model, repository);
  if (waiting > 0) print("Indexing goes on in the background, and toolcrib doctor shows how far it is.");
}

export async function remove(): Promise<void> {
  print((await removeModel()) ? "Removed the model. Search goes by words alone." : "No model is installed.");
}
