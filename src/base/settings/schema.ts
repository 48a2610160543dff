import { checks } from "./checks.js";
import { DECISIONS, RULES } from "./rules.js";
import { additive, HOSTS, NETWORK } from "./sandbox.js";
import type { SettingsTable, ValuesOf } from "./setting.js";
import { choice, count, flag, number, permission, text, texts, trustedOnly } from "./setting.js";
import { BRANCH_PATTERN, MAX_PORTS, VARIABLES } from "./templates.js";

/**
 * Defines every setting except those of connectors. It drives both the settings reader and the published JSON Schema.
 */
export const SETTINGS = {
  tools: {
    show_unavailable: flag(false, "Also tell agents of the CLIs that this machine lacks."),
  },
  tasks: {
    required: {
      ...flag(false, "Every change needs a task."),
      merge: (current: boolean, wanted: boolean, trusted: boolean) => wanted || (!trusted && current),
    },
    root: trustedOnly(text("Where worktrees go, from the repository's root. By default, in your state folder.")),
    branch: BRANCH_PATTERN,
    setup: trustedOnly(checks("Commands to run in each new worktree, and again when a sync changes a lock file.")),
    teardown: trustedOnly(checks("Commands to run in a worktree before it goes.")),
    copy: trustedOnly(texts("Ignored files that each worktree needs, as globs.")),
    ports: count(1, [0, MAX_PORTS], "How many free ports each task holds."),
    env: VARIABLES,
    sync: trustedOnly(choice("merge", ["merge", "rebase"], "How task.sync brings the base in.")),
    merge: trustedOnly(
      choice("merge", ["merge", "squash"], "Whether task.merge keeps a task's commits, or lands them as one."),
    ),
    local_merge: permission(flag(true, "Let task.merge land work. Turn it off where all work lands by pull request.")),
  },
  verify: {
    commands: checks("The checks that a merge needs. By default, detected from the project."),
    quick: checks("Fewer checks, which are enough for a push."),
    concurrency: count(2, [1, 64], "How many verifications run at once. Quick ones have as many turns of their own."),
  },
  shell: {
    login: trustedOnly(flag(true, "Give commands the PATH and the variables of your login shell.")),
  },
  review: {
    commands: checks("Linters and type checkers. By default, detected from the project."),
  },
  servers: {
    max_processes: count(16, [1, 500], "The most processes of other MCP servers that one portal keeps."),
  },
  code: {
    memory_megabytes: trustedOnly(count(256, [16, 2048], "The memory of one code.run.")),
    calls: trustedOnly(count(1000, [1, 100_000], "The most calls that one code.run makes.")),
  },
  browser: {
    executable: trustedOnly(text("The Chrome or Chromium to drive. By default, the one on this machine.")),
    headless: trustedOnly(flag(true, "Turn it off to watch the browser.")),
  },

  policy: {
    read: choice("allow", DECISIONS, "For calls that change nothing."),
    write: choice("allow", DECISIONS, "For changes to files in the checkout, and a trusted repository's own commands."),
    execute: choice(
      "auto",
      ["allow", "auto", "ask", "deny"],
      "For commands whose effect is unknown. auto asks, except in a task inside the sandbox.",
    ),
    publish: choice("ask", DECISIONS, "For what others will see."),
    destructive: choice("ask", DECISIONS, "For what cannot be undone."),
    rules: RULES,
  },
  approvals: {
    expire_minutes: trustedOnly(
      number(60, [0.01, 10_080], "How long a request waits, and how long a decision then holds."),
    ),
    notify: trustedOnly(
      text("A shell command to run on each request and question, and when an agent stops with work to review."),
    ),
    in_host: trustedOnly(flag(true, "Also ask in the agent's host, where that offers prompts.")),
  },
  runs: {
    concurrency: trustedOnly(
      number(4, [1, 1000], "How many hosts of toolcrib run work at once. The others wait their turn."),
    ),
    minutes: trustedOnly(
      number(120, [0.01, 10_080], "How long such a host may work on one prompt before it is stopped."),
    ),
  },
  sandbox: {
    mode: choice(
      "auto",
      ["off", "auto", "required"],
      "With required, every tool of the repository runs inside, and nothing runs outside or without a sandbox.",
    ),
    network: NETWORK,
    hosts: HOSTS,
    env: additive(texts("Variables with secret names that sandboxed programs may have.")),
    readable: additive(texts("More of the home folder that sandboxed programs may read.")),
    writable: trustedOnly(
      texts("Folders that sandboxed commands may write, besides the checkout, /tmp and package caches."),
    ),
  },
  secrets: {
    env: {
      ...texts("Environment variables whose values are masked, besides those with names such as X_TOKEN."),
      merge: (current: string[], wanted: string[]) => [...current, ...wanted],
    },
  },
  limits: {
    result_bytes: number(20_000, [4000, 1_000_000], "The size of a call's result. The rest goes to an artifact."),
    steering_bytes: number(8000, [3000, 100_000], "The size of steering."),
    running_after_seconds: number(50, [0.1, 3600], "When a call over MCP answers `running` and goes on."),
  },
  checkpoints: {
    days: trustedOnly(number(30, [1, 36_500], "How long checkpoints are kept.")),
    megabytes: trustedOnly(number(1024, [1, 1_000_000], "The most that earlier versions of files may take up.")),
    file_megabytes: trustedOnly(number(50, [0.001, 500], "Checkpoints leave out a file that is larger than this.")),
    exclude: trustedOnly(texts("More files and folders that checkpoints leave out, as lines of a .gitignore.")),
  },
  retention: {
    days: number(30, [1, 36_500], "How long traces, trash, spilled output and replaced artifact versions are kept."),
    traces: number(1_000_000, [100, 100_000_000], "The most traces that are kept."),
    output_megabytes: number(1024, [64, 1_000_000], "The most spilled output that is kept."),
  },
} satisfies Record<string, SettingsTable>;

export type Settings = { [Table in keyof typeof SETTINGS]: ValuesOf<(typeof SETTINGS)[Table]> };
