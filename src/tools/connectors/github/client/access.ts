import { AND_RESTART_HOST } from "../../../../base/errors.js";
import type { Git } from "../../../../base/git/git.js";
import { UPSTREAM } from "../../../../base/git/remotes.js";
import { isLoopbackHost } from "../../../../base/network/addresses.js";
import { inheritedEnvironment } from "../../../../base/process/environment.js";
import { runProcess } from "../../../../base/process/process.js";
import { which } from "../../../../base/process/which.js";
import { rootOf, tokenIn } from "../../http/service.js";
import { isGitHubCloud, type Remote, readRemotes, repositoryAt } from "./remote.js";

const CLOUD_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GH_TIMEOUT_MS = 5000;

export interface GitHubSettings {
  api_url: string;
  repository: string;
}

/** Which GitHub server this repository is on, and the credentials for it. */
export interface Access {
  host: string;
  root: string;
  token: string | undefined;
  /** The step that the user must take to provide a token, worded to follow "Ask the user to". */
  login: string;
  remotes: Remote[];
  /** The repository that the settings name, or else the remote's if it is on this GitHub server, as OWNER/NAME. */
  repository: string | undefined;
  /** The repository of the remote "upstream", unless the user has chosen which one gets the pull requests. */
  upstream: string | undefined;
}

/** Asks `gh` for its saved token. The token variables are cleared, or `gh` would return them for any host. */
async function storedToken(host: string, cwd: string): Promise<string | undefined> {
  if (!which("gh", { cwd })) return undefined;
  const env = Object.fromEntries([...CLOUD_TOKENS, ...SERVER_TOKENS].map((name) => [name, ""]));
  const options = { cwd, env, signal: AbortSignal.timeout(GH_TIMEOUT_MS) };
  const result = await runProcess(["gh", "auth", "token", "--hostname", host], options).catch(() => undefined);
  return result?.exitCode === 0 ? /^[!-~]+$/.exec(result.stdout.text.trim())?.[0] : undefined;
}

/**
 * Returns the GitHub host whose token may be sent to the API at `root`. Returns undefined for a loopback address, which
 * is taken to be a proxy for the remote's host.
 */
function hostServedBy(root: string): string | undefined {
  const { host, hostname } = new URL(root);
  if (isLoopbackHost(hostname)) return undefined;
  const site = host.replace(/^api\./, "");
  return isGitHubCloud(site) ? site : host;
}

/**
 * Finds the GitHub server, token and repository to use. A remote's host gets a token only if it is known to be GitHub:
 * from its domain, the configured API address, GH_HOST, or a `gh` login.
 */
export async function findAccess(settings: GitHubSettings, git: Git): Promise<Access> {
  const env = inheritedEnvironment();
  const remotes = await readRemotes(git);
  const [remote] = remotes;
  const address = settings.api_url || env.GITHUB_API_URL;
  const ghHost = env.GH_HOST?.trim().toLowerCase();
  const remoteHost = remote?.host;
  const apiHost = address ? hostServedBy(rootOf(address, "[github] api_url")) : undefined;
  const isKnown = async (host: string) =>
    apiHost
      ? host.split(":")[0] === apiHost.split(":")[0]
      : Boolean(isGitHubCloud(host) || host === ghHost || address || (await storedToken(host, git.root)));
  const isGitHub = remoteHost !== undefined && (await isKnown(remoteHost));
  const host = apiHost ?? ((isGitHub && remoteHost) || ghHost || "github.com");
  const names = isGitHubCloud(host) ? CLOUD_TOKENS : SERVER_TOKENS;
  const defaultRoot = isGitHubCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`;
  const onServer = isGitHub ? remotes.filter((each) => each.host === remoteHost) : [];
  const marked = onServer.find(({ ghDefault }) => ghDefault);
  const chosen = settings.repository || (marked?.ghDefault === "base" ? repositoryAt(marked) : marked?.ghDefault);
  const upstream = onServer.slice(1).find(({ name }) => name === UPSTREAM);
  const ifEnterprise =
    remoteHost && !isGitHub
      ? `. If ${remoteHost} is a GitHub Enterprise, ask the user to log in to that, or to set GH_HOST to it and ${SERVER_TOKENS[0]}`
      : "";
  return {
    host,
    root: rootOf(address || defaultRoot, "[github] api_url"),
    token: names.map((name) => tokenIn(env, name)).find(Boolean) ?? (await storedToken(host, git.root)),
    login: `run \`gh auth login --hostname ${host}\`, or to set ${names[0]} ${AND_RESTART_HOST}${ifEnterprise}`,
    remotes,
    repository: chosen || (onServer[0] && repositoryAt(onServer[0])),
    upstream: chosen ? undefined : upstream && repositoryAt(upstream),
  };
}
