import { changesOfSteps, checkpointId, listSteps } from "./journal.js";
import type { CheckpointDatabase } from "./storage/database.js";

const MAX_FILES = 50;

export interface Checkpoint {
  id: string;
  traceId: string;
  tool: string;
  createdAt: string;
  /** The files that the call changed. If there are too many to list, `totalFiles` has their number. */
  files: string[];
  totalFiles?: number;
}

/** The newest checkpoints of a checkout, as people and agents see them. */
export function listCheckpoints(db: CheckpointDatabase, owner: string, limit: number): Checkpoint[] {
  const steps = listSteps(db, owner, limit);
  const changes = changesOfSteps(db, steps);
  return steps.map(({ id, traceId, tool, startedAt }) => {
    const files = (changes.get(id) ?? []).map(({ path }) => path);
    return {
      id: checkpointId(id),
      traceId,
      tool,
      createdAt: new Date(startedAt).toISOString(),
      files: files.slice(0, MAX_FILES),
      ...(files.length > MAX_FILES && { totalFiles: files.length }),
    };
  });
}
