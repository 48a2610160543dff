import { join } from "node:path";
import type { Checkout } from "../../base/files/paths.js";

/**
 * A file that exists while a call writes several files. If it is there when no call holds the files lock, that call was
 * killed halfway. Every call looks for it, so this module loads nothing else.
 */
export const markerPath = ({ gitDirs, stateFolder }: Checkout): string =>
  join(gitDirs[0] ?? stateFolder, "toolcrib-unfinished-change.json");
