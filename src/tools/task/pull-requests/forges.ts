import { ToolError } from "../../../base/errors.js";
import { showCommand } from "../../../base/process/process.js";
import { accessOf } from "../../connectors/github/forks.js";
import type { CheckoutContext } from "../../tool-context.js";

export interface Proposal {
  head: string;
  base: string;
  title: string;
}

const run = (command: string, ...args: string[]) => `run \`${showCommand([...command.split(" "), ...args])}\``;

/** For each forge other than GitHub: a pattern for its host name, and how to open a pull request there. */
const FORGES: [RegExp, (proposal: Proposal, address: string) => string][] = [
  [
    /gitlab/,
    ({ head, base, title }) =>
      run("glab mr create", "--source-branch", head, "--target-branch", base, "--title", title, "--fill", "--yes"),
  ],
  [
    /gitea|codeberg|forgejo/,
    ({ head, base, title }) => run("tea pulls create", "--head", head, "--base", base, "--title", title),
  ],
  [
    /azure\.com|visualstudio\.com/,
    ({ head, base, title }) =>
      run("az repos pr create", "--source-branch", head, "--target-branch", base, "--title", title),
  ],
  [
    /^bitbucket\.org$/,
    ({ head, base }, address) =>
      `ask the user to open ${address}/pull-requests/new?${new URLSearchParams({ source: head, dest: base })}`,
  ],
];

/**
 * Throws if the remote is not on GitHub, with steps for opening the pull request another way. `push` is the first step.
 */
export async function requireGitHub(context: CheckoutContext, proposal: Proposal, push: string): Promise<void> {
  const { repository, remotes } = await accessOf(context);
  const [remote] = remotes;
  if (repository && remote) return;
  if (!remote)
    throw new ToolError("UNAVAILABLE", "The repository has no remote.", { next: "Use task.merge, which needs none." });
  const { host = "", path } = remote;
  const step =
    FORGES.find(([pattern]) => pattern.test(host))?.[1](proposal, `https://${host}/${path}`) ??
    `ask the user to open a request from ${proposal.head} into ${proposal.base}${host && `. If ${host} is a GitHub Enterprise, \`gh auth login --hostname ${host}\` or GH_HOST turns this tool on`}`;
  const message = `The remote ${remote.name} is ${host ? `on ${host}` : "a folder"}, not on GitHub.`;
  throw new ToolError("UNAVAILABLE", message, { next: `${push}, then ${step}.` });
}
