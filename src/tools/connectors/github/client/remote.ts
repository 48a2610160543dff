import type { Git } from "../../../../base/git/git.js";
import { runProcess } from "../../../../base/process/process.js";

export interface Remote {
  name: string;
  /** Undefined if the remote is a local folder. */
  host: string | undefined;
  /** OWNER/NAME on GitHub. Other forges, such as GitLab, may have longer paths. */
  path: string;
}

export const isGitHubCloud = (host: string): boolean => host === "github.com" || host.endsWith(".ghe.com");

/**
 * Parses a remote's URL, or its short form such as git@host:owner/name. The host keeps a port only for http and https,
 * because an ssh port is not the API's port.
 */
export function parseRemote(address: string): Pick<Remote, "host" | "path"> & { isSsh: boolean } {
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

/** Lists the repository's remotes. The first is the one that tasks push to: origin, or else the first by name. */
export async function readRemotes(git: Git): Promise<Remote[]> {
  const listing = (await git.attempt(["config", "--get-regexp", "^remote\\..*\\.url$"])).stdout.text;
  const remotes = [...listing.matchAll(/^remote\.(\S+)\.url (.*)$/gm)].map(async ([, name = "", written = ""]) => {
    let remote = parseRemote(written);
    // Let git expand a short form such as gh:owner/name, which the user's `insteadOf` setting defines.
    if (!remote.host?.includes("."))
      remote = parseRemote((await git.attempt(["remote", "get-url", "--", name])).stdout.text.trim());
    const { host, path, isSsh } = remote;
    return { name, path, host: host && isSsh && !isGitHubCloud(host) ? await resolveSshAlias(host, git.root) : host };
  });
  const rank = ({ name }: Remote) => (name === "origin" ? "" : name);
  return (await Promise.all(remotes)).sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}
