import type { Git } from "../../../../base/git/git.js";
import { defaultRemote } from "../../../../base/git/remotes.js";
import { runProcess } from "../../../../base/process/process.js";

interface Location {
  /** Undefined if the remote is a local folder. */
  host: string | undefined;
  /** OWNER/NAME on GitHub. Other forges, such as GitLab, may have longer paths. */
  path: string;
}

export interface Remote extends Location {
  name: string;
  url: string;
  /** Where pushes go. `pushurl` and `pushInsteadOf` can make that another repository. */
  push: Location;
  /** What `gh repo set-default` has recorded: "base" for this remote, or OWNER/NAME. */
  ghDefault: string | undefined;
}

export const isGitHubCloud = (host: string): boolean => host === "github.com" || host.endsWith(".ghe.com");

/**
 * Parses a remote's URL, or its short form such as git@host:owner/name. The host keeps a port only for http and https,
 * because an ssh port is not the API's port.
 */
export function parseRemote(address: string): Location & { isSsh: boolean } {
  const [, scheme, host, port = "", path = ""] =
    /^(https?|ssh|git|git\+ssh):\/\/(?:[^/]*@)?([\w.-]+)(:\d+)?\/(.*)$/i.exec(address) ??
    /^()(?:[^@/]+@)?([\w.-]{2,})():(?!\/\/)(.*)$/.exec(address) ??
    [];
  const isWeb = /^http/i.test(scheme ?? "");
  return {
    host:
      host && host.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, "") + (isWeb && port !== ":443" ? port : ""),
    path: path.replace(/^\/+|(\.git)?\/*$/g, ""),
    isSsh: host !== undefined && !isWeb && scheme !== "git",
  };
}

/** Returns the real host name behind an alias in the user's ssh configuration. `ssh -G` makes no connection. */
async function resolveSshAlias(host: string, cwd: string): Promise<string> {
  const result = await runProcess(["ssh", "-G", "--", host], { cwd, signal: AbortSignal.timeout(2000) }).catch(
    () => undefined,
  );
  return /^hostname (?:ssh\.(?=github\.com))?(\S+)/m.exec(result?.stdout.text ?? "")?.[1] ?? host;
}

async function locate(address: string, git: Git): Promise<Location> {
  const { host, path, isSsh } = parseRemote(address);
  return { path, host: host && isSsh && !isGitHubCloud(host) ? await resolveSshAlias(host, git.root) : host };
}

/**
 * Locates an address that `insteadOf` or `pushInsteadOf` may have rewritten. The rewritten one counts if it expands a
 * short form such as gh:owner/name, or stays on the host. On another host it is only a mirror.
 */
async function locateRewritten(written: string, rewritten: string, git: Git): Promise<Location> {
  const own = await locate(written, git);
  const other = rewritten === written ? own : await locate(rewritten, git);
  return !own.host?.includes(".") || other.host === own.host ? other : own;
}

/** Lists the repository's remotes. The first is the default remote. */
export async function readRemotes(git: Git): Promise<Remote[]> {
  const listing = (await git.attempt(["config", "--get-regexp", "^remote\\."])).stdout.text;
  const settings = [...listing.matchAll(/^remote\.(\S+)\.([\w-]+) (.*)$/gm)];
  const setting = (name: string, key: string) => settings.find((each) => each[1] === name && each[2] === key)?.[3];
  const names = [...new Set(settings.flatMap(([, name = "", key]) => (key === "url" ? name : [])))].sort();
  const remotes = names.map(async (name): Promise<Remote> => {
    const url = setting(name, "url") ?? "";
    const located = async (written: string, ...flags: string[]) =>
      locateRewritten(
        written,
        (await git.attempt(["remote", "get-url", ...flags, "--", name])).stdout.text.trim(),
        git,
      );
    const [own, push] = await Promise.all([located(url), located(setting(name, "pushurl") ?? url, "--push")]);
    return { name, url, ...own, push, ghDefault: setting(name, "gh-resolved") };
  });
  const first = defaultRemote(names);
  return (await Promise.all(remotes)).sort((a, b) => Number(b.name === first) - Number(a.name === first));
}

/** The OWNER/NAME of a repository on GitHub. */
export const repositoryAt = ({ path }: Location): string => path.split("/").slice(-2).join("/");

export const isSameRepository = (one: string | undefined, other: string | undefined): boolean =>
  one?.toLowerCase() === other?.toLowerCase();
