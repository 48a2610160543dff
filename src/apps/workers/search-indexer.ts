// The process that makes the queued vectors for search by meaning, and then ends.
import { constants, getPriority, setPriority } from "node:os";
import { loadEncoder } from "../../catalog/embeddings/encoder.js";
import { runIndexer } from "../../catalog/embeddings/indexer.js";

setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
await runIndexer(loadEncoder);
