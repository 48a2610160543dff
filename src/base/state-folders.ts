import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { type Repository, sharedStateFolder } from "./git/repository.js";
import { sha256 } from "./hash.js";

/** The folder for state that belongs to the user rather than to one repository. */
export function userStateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return join(XDG_STATE_HOME, "toolcrib");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "toolcrib");
  return join(homedir(), ".local", "state", "toolcrib");
}

/** The folder for a repository's database, artifacts and caches. All of its worktrees share it. */
export function stateFolder({ git, root }: Repository): string {
  return git ? sharedStateFolder(git) : join(userStateFolder(), "folders", sha256(root).slice(0, 16));
}

/** Where a repository remembers which version of each file the command line has read. */
export const seenFilesFolder = (stateFolder: string): string => join(stateFolder, "seen-files");
