import * as z from "zod";
import { isTemporary } from "../../base/files/atomic.js";
import { diffChanges } from "../../base/git/diff.js";
import { knownGitFailure, LITERAL } from "../../base/git/git.js";
import { stageAndCommit, stageEverything, stagePaths, stageTrackedTemporary } from "../../base/git/staging.js";
import { operationInProgress } from "../../base/git/status.js";
import { withoutSecretDiffs } from "../../policy/secrets/secret-files.js";
import { gitWithHooks } from "../../tasks/worktree/hooks.js";
import { defineTool } from "../define.js";
import { commandData, progressFromOutput } from "../run-command.js";
import { pathsInput, pathspecs } from "./arguments.js";
import { committable } from "./committable.js";

export default defineTool({
  name: "git.commit",
  description: "Commit every change, or only those in paths.",
  effect: "write",
  traits: { acceptsMasks: true },
  input: z.strictObject({ message: z.string().regex(/\S/), paths: pathsInput.unwrap().min(1).optional() }),
  example: { message: "Retry failed uploads" },
  notes:
    "It stages the changes itself, and runs the repository's hooks. If it fails, the index is put back, unless a hook has changed it.",
  keywords: "save record check in stage add version control work",
  timeout: 600,
  footprint: () => ({ runs: "hooks" }),
  async preview({ message, paths }, context) {
    const specs = pathspecs(context.checkout, paths);
    const { branch } = await committable(context.git, specs);
    const { text } = await diffChanges(context.git, { pathspecs: specs });
    return `Commit to ${branch ?? "a detached HEAD"}:\n${message}\n\n${withoutSecretDiffs(text)}`;
  },
  run: ({ message, paths }, context) =>
    context.exclusively("index", async () => {
      const { checkout } = context;
      const git = await gitWithHooks(context.taskServices, context.workplace, { sandboxed: true });
      const specs = pathspecs(checkout, paths);
      const { branch, files } = await committable(context.git, specs);
      // Run `git add` only for paths with untracked files. `git commit` picks up tracked files by itself, and `git add`
      // would fail on a path whose deletion is already staged.
      const untracked = files.filter(({ status }) => status === "untracked").map(({ path }) => `${LITERAL}${path}/`);
      const toAdd = specs.filter(
        (spec) => spec === `${LITERAL}.` || untracked.some((path) => path.startsWith(`${spec}/`)),
      );
      const { launch } = context;
      const stage = async () => {
        if (paths) return stagePaths(git, toAdd, { launch });
        await stageEverything(git, { launch });
        if (files.some(({ path, staged }) => !staged && isTemporary(path)))
          await stageTrackedTemporary(git, { launch });
      };
      const record = async () => {
        const result = await git.attempt(["commit", "--quiet", "--file=-", "--", ...specs], {
          stdin: message,
          launch,
          watch: progressFromOutput(context),
        });
        const failure = result.exitCode !== 0 && knownGitFailure(result);
        if (failure) throw failure;
        commandData(result, context, "git commit, or one of its hooks,");
      };
      await stageAndCommit(git, stage, record, context.signal);
      const [commit = "", ...summary] = (await git.output(["show", "--format=%H", "--shortstat", "HEAD"])).split("\n");
      return { commit, branch, summary: summary.join("").trim(), ...operationInProgress(git) };
    }),
});
