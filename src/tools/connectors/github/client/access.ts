import { RESTART } from "../../../../base/errors.js";
import type { Git } from "../../../../base/git/git.js";
import { isLoopbackHost } from "../../../../base/network/addresses.js";
import { inheritedEnvironment } from "../../../../base/process/environment.js";
import { runProcess } from "../../../../base/process/process.js";
import { which } from "../../../../base/process/which.js";
import { rootOf, tokenIn } from "../../http/service.js";
import { isGitHubCloud, type Remote, readRemotes } from "./remote.js";

const CLOUD_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GH_PATIENCE_MS = 5000;

export interface GitHubSettings {
  api_url: string;
  repository: string;
}

/** Which GitHub this repository is on, and the way in. */
export interface Access {
  host: string;
  root: string;
  token: string | undefined;
  /** What the user does to give a token. */
  login: string;
  remotes: Remote[];
  /** Where tasks push to, as OWNER/NAME. Undefined where the remote is not on this GitHub. */
  pushed: string | undefined;
  /** Where pull requests and issues are. */
  repository: string | undefined;
}

/** Without the variables, which gh would give for any host that it is asked about. */
async function storedToken(host: string, cwd: string): Promise<string | undefined> {
  if (!which("gh", { cwd })) return undefined;
  const env = Object.fromEntries([...CLOUD_TOKENS, ...SERVER_TOKENS].map((name) => [name, ""]));
  const options = { cwd, env, signal: AbortSignal.timeout(GH_PATIENCE_MS) };
  const result = await runProcess(["gh", "auth", "token", "--hostname", host], options).catch(() => undefined);
  return result?.exitCode === 0 ? /^[!-~]+$/.exec(result.stdout.text.trim())?.[0] : undefined;
}

/** The GitHub whose token an API's address gets. One on this machine is a proxy for whichever the remote is on. */
function hostServedBy(root: string): string | undefined {
  const { host, hostname } = new URL(root);
  if (isLoopbackHost(hostname)) return undefined;
  const site = host.replace(/^api\./, "");
  return isGitHubCloud(site) ? site : host;
}

/** A remote's host gets a token only where something says that it is a GitHub: its domain, a setting, GH_HOST or a login of gh. */
export async function findAccess(settings: GitHubSettings, git: Git): Promise<Access> {
  const env = inheritedEnvironment();
  const remotes = await readRemotes(git);
  const [remote] = remotes;
  const address = settings.api_url || env.GITHUB_API_URL;
  const named = env.GH_HOST?.trim().toLowerCase();
  const theirs = remote?.host;
  const served = address ? hostServedBy(rootOf(address, "[github] api_url")) : undefined;
  const isKnown = async (host: string) =>
    served
      ? host.split(":")[0] === served.split(":")[0]
      : Boolean(isGitHubCloud(host) || host === named || address || (await storedToken(host, git.root)));
  const isGitHub = theirs !== undefined && (await isKnown(theirs));
  const host = served ?? ((isGitHub && theirs) || named || "github.com");
  const names = isGitHubCloud(host) ? CLOUD_TOKENS : SERVER_TOKENS;
  const usual = isGitHubCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`;
  const pushed = isGitHub ? remote?.path.split("/").slice(-2).join("/") : undefined;
  const ifEnterprise =
    theirs && !isGitHub
      ? `. If ${theirs} is a GitHub Enterprise, ask the user to log in to that, or to set GH_HOST to it and ${SERVER_TOKENS[0]}`
      : "";
  return {
    host,
    root: rootOf(address || usual, "[github] api_url"),
    token: names.map((name) => tokenIn(env, name)).find(Boolean) ?? (await storedToken(host, git.root)),
    login: `run \`gh auth login --hostname ${host}\`, or to set ${names[0]} ${RESTART}${ifEnterprise}`,
    remotes,
    pushed,
    repository: settings.repository || pushed,
  };
}
