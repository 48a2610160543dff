import { bullets, type CliTool } from "./cli-tool.js";

/** The CLIs to look for if the repository has no `agent-tools.yaml`. */
export const DEFAULT_TOOLS: CliTool[] = [
  {
    id: "github",
    command: "gh",
    name: "GitHub CLI",
    description: "Works with GitHub as the signed-in user.",
    whenToUse: bullets(
      "Opening, reading or reviewing a pull request or an issue",
      "Finding out why a GitHub Actions run failed",
      "Releases, and any API call through gh api",
    ),
    instructions:
      "Give every value as a flag, since nobody can answer a prompt. Use --json FIELDS to keep output short, and gh run view --log-failed for CI logs.",
    readOnly: [],
    env: ["GH_TOKEN", "GITHUB_TOKEN", "GH_HOST"],
  },
  {
    id: "gitlab",
    command: "glab",
    name: "GitLab CLI",
    description: "Works with GitLab as the signed-in user.",
    whenToUse: bullets(
      "Opening, reading or reviewing a merge request or an issue",
      "Finding out why a pipeline job failed",
      "Releases, and any API call through glab api",
    ),
    instructions:
      "Give every value as a flag, and add --yes to glab mr create, since nobody can answer a prompt. glab ci trace JOB prints a job's log.",
    readOnly: [],
    env: ["GITLAB_TOKEN", "GITLAB_HOST"],
  },
  {
    id: "atlassian",
    command: "acli",
    name: "Atlassian CLI",
    description: "Works with Jira Cloud as the signed-in user.",
    whenToUse: bullets(
      "Reading the Jira ticket behind a piece of work",
      "Searching, creating, commenting on or moving tickets",
    ),
    instructions: "Tickets are under acli jira workitem: view KEY shows one, and search --jql QUERY finds them.",
    readOnly: [],
    env: [],
  },
];
