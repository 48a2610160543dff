import { writeAtomically } from "../../base/files/atomic.js";
import { noteInUse } from "../../base/repositories.js";
import { clip } from "../../base/text.js";
import { openTasks } from "../lookup.js";
import type { TaskServices } from "../services.js";
import { type Card, cardsFile } from "./read.js";

/** Rewrites the start-up hook's list of this clone's tasks. Call it after a task opens or closes, or a note changes. */
export function writeTaskCards({ store, locks, stateFolder, repository }: TaskServices): Promise<void> {
  noteInUse(repository);
  return locks.hold("board", async () => {
    const cards = (await openTasks({ store }))
      .filter(({ elsewhere }) => !elsewhere)
      .map(async ({ id, path, title }): Promise<Card> => {
        const [last] = await store.notes.list([{ scope: "task", subject: id }], 1);
        return { id, path, title, note: last && clip(last.text, 600) };
      });
    writeAtomically(cardsFile(stateFolder), JSON.stringify(await Promise.all(cards)));
  });
}
