import { lazy } from "../../base/waiting.js";
import type { CheckpointDatabase } from "../../checkpoints/storage/database.js";
/** A portal's connection to the database of checkpoints. It is loaded and opened on first use, so reads never pay for it. */
export function lazyCheckpointDatabase(stateFolder: string) {
  let opened: CheckpointDatabase | undefined;
  const connect = async () => {
    const { CheckpointDatabase } = await import("../../checkpoints/storage/database.js");
    opened = await CheckpointDatabase.open(stateFolder);
    return opened;
  };
  let current = lazy(connect);
  function close(): void {
    opened?.close();
    opened = undefined;
    current = lazy(connect);
  }
  function open(): Promise<CheckpointDatabase> {
    if (opened?.isReplaced) close();
    return current();
  }
  return { open, close };
}
