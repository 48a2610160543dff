import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { writeAtomically } from "../files/atomic.js";
import { fileFingerprint, readSmallText } from "../formats/small-text.js";
import { runProcess } from "../process/process.js";
import type { Repository } from "./repository.js";

export interface GitConfig {
  /** Each setting's last value. Sections and keys are in lower case. */
  values: Map<string, string>;
  /** The files that the settings are read from, or would be if they existed. */
  files: string[];
}

function userConfigFiles(): string[] {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  if (GIT_CONFIG_GLOBAL) return [GIT_CONFIG_GLOBAL];
  return [join(homedir(), ".gitconfig"), join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git/config")];
}

const configFilesOf = ({ git }: Repository) => [...(git ? [join(git.commonDir, "config")] : []), ...userConfigFiles()];

async function readConfig(main: string, known: string[]): Promise<GitConfig> {
  // Git prints each setting as its origin, a NUL, its name, a line break, its value and a NUL.
  const { stdout } = await runProcess(["git", "config", "--list", "--show-origin", "-z"], { cwd: main });
  const settings = [...stdout.text.matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)];
  const origins = settings.flatMap(([, origin = ""]) =>
    origin.startsWith("file:") ? resolve(main, origin.slice(5)) : [],
  );
  return {
    values: new Map(settings.map(([, , name = "", value = ""]) => [name, value])),
    files: [...new Set([...known, ...origins])],
  };
}

/** Returns a getter for git's configuration. It runs git again only after the repository's or the user's file has changed. */
export function watchGitConfig(repository: Repository): () => Promise<GitConfig> {
  const files = configFilesOf(repository);
  let last: { fingerprint: string; config: Promise<GitConfig> } | undefined;
  return () => {
    const fingerprint = files.map((file) => fileFingerprint(file)).join();
    if (last?.fingerprint !== fingerprint)
      last = { fingerprint, config: readConfig(repository.main, files).catch(() => ({ values: new Map(), files })) };
    return last.config;
  };
}

/** Git's `core.hooksPath`, for a process that is too short-lived to run git. The answer is kept in `cacheFile`. */
export async function cachedHooksPath(repository: Repository, cacheFile: string): Promise<string> {
  const fingerprint = configFilesOf(repository)
    .map((file) => fileFingerprint(file))
    .join();
  const [known, cached = ""] = readSmallText("", cacheFile, [])?.split("\n") ?? [];
  if (known === fingerprint) return cached;
  const path = (await watchGitConfig(repository)()).values.get("core.hookspath") ?? "";
  writeAtomically(cacheFile, `${fingerprint}\n${path}`);
  return path;
}
