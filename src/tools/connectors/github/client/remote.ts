import type { Git } from "../../../../base/git/git.js";
import { runProcess } from "../../../../base/process/process.js";

export interface Remote {
  name: string;
  /** Undefined for a folder. */
  host: string | undefined;
  /** OWNER/NAME, or a longer path on another forge. */
  path: string;
}

export const isGitHubCloud = (host: string): boolean => host === "github.com" || host.endsWith(".ghe.com");

/** The host and path in any of the ways to write a remote. Only an https address's port is that of the API too. */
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

/** What an alias in the user's ssh configuration stands for. This makes no connection. */
async function resolveSshAlias(host: string, cwd: string): Promise<string> {
  const result = await runProcess(["ssh", "-G", "--", host], { cwd, signal: AbortSignal.timeout(2000) }).catch(
    () => undefined,
  );
  return /^hostname (?:ssh\.(?=github\.com))?(\S+)/m.exec(result?.stdout.text ?? "")?.[1] ?? host;
}

/** The repository's remotes, with the one that tasks push to first. */
export async function readRemotes(git: Git): Promise<Remote[]> {
  const listing = (await git.attempt(["config", "--get-regexp", "^remote\\..*\\.url$"])).stdout.text;
  const remotes = [...listing.matchAll(/^remote\.(\S+)\.url (.*)$/gm)].map(async ([, name = "", written = ""]) => {
    let remote = parseRemote(written);
    // A short form such as gh:owner/name is git's to expand.
    if (!remote.host?.includes("."))
      remote = parseRemote((await git.attempt(["remote", "get-url", "--", name])).stdout.text.trim());
    const { host, path, isSsh } = remote;
    return { name, path, host: host && isSsh && !isGitHubCloud(host) ? await resolveSshAlias(host, git.root) : host };
  });
  const rank = ({ name }: Remote) => (name === "origin" ? "" : name);
  return (await Promise.all(remotes)).sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}
