import { rmSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { isTemporary } from "../../base/files/atomic.js";
import { diffChanges } from "../../base/git/diff.js";
import type { Git } from "../../base/git/git.js";
import { gitFile, knownGitFailure, LITERAL, PATHS_ONLY, pathsIn } from "../../base/git/git.js";
import { stageAndCommit, stageEverything, stageFiles, stageTrackedTemporary } from "../../base/git/staging.js";
import { operationInProgress, readStatus } from "../../base/git/status.js";
import { formatBytes, listPaths } from "../../base/text.js";
import { withoutSecretDiffs } from "../../policy/secrets/secret-output.js";
import { heldBack, MAX_COMMITTED_BYTES } from "../../tasks/held-back.js";
import { gitWithHooks } from "../../tasks/worktree/hooks.js";
import { defineTool } from "../define.js";
import { commandData, progressFromOutput } from "../run-command.js";
import { sandboxInput } from "../sandbox-input.js";
import type { BuiltinContext } from "../tool-context.js";
import { prepareAmend } from "./amend.js";
import { pathsInput, pathspecs } from "./arguments.js";
import type { Selection } from "./select-files.js";
import { commitPaths, selectFiles } from "./select-files.js";

/** Stages and commits the selected files. */
async function commitSelection(
  { files, leftOut, takesAll }: Selection,
  message: string,
  amend: boolean,
  context: BuiltinContext,
) {
  const { signal } = context;
  const git = await gitWithHooks(context.taskServices, context.workplace);
  const stage = async () => {
    // `git commit` picks up the tracked files that it is given, so only new ones need staging.
    const untracked = files.filter(({ status }) => status === "untracked").map(({ path }) => path);
    if (!takesAll) return stageFiles(git, untracked);
    await stageEverything(git, leftOut);
    if (files.some(({ path, staged }) => !staged && isTemporary(path))) await stageTrackedTemporary(git);
  };
  // The message takes stdin, and the paths may be too many for a command line, so they go in a file.
  const pathsFile = gitFile(git, "toolcrib-commit-paths");
  const record = async () => {
    if (!takesAll)
      writeFileSync(
        pathsFile,
        commitPaths(files)
          .map((path) => LITERAL + path)
          .join("\0"),
      );
    const only = takesAll ? [] : [`--pathspec-from-file=${pathsFile}`, "--pathspec-file-nul"];
    const result = await git.attempt(
      ["commit", "--quiet", "--file=-", ...(amend ? ["--amend", ...(takesAll ? [] : ["--only"])] : []), ...only],
      {
        stdin: message,
        watch: progressFromOutput(context),
      },
    );
    const failure = result.exitCode !== 0 && knownGitFailure(result);
    if (failure) throw failure;
    commandData(result, context, "git commit, or one of its hooks,");
  };
  await stageAndCommit(git, stage, record, signal).finally(() => rmSync(pathsFile, { force: true }));
}

async function describeHead(git: Git) {
  const [stat, names] = await Promise.all([
    git.output(["show", "--format=%H", "--shortstat", "HEAD"]),
    git.output(["show", "--format=", "--first-parent", "-m", ...PATHS_ONLY, "HEAD"]),
  ]);
  const [commit = "", ...summary] = stat.split("\n");
  return { commit, summary: summary.join("").trim(), files: pathsIn(names) };
}

export default defineTool({
  name: "git.commit",
  description: "Commit the changes, or only those in paths.",
  effect: "write",
  traits: { acceptsMasks: true },
  input: z.strictObject({
    message: z.string().regex(/\S/),
    paths: pathsInput.unwrap().min(1).optional(),
    all: z.boolean().optional().describe("Outside a task, also take what the user has changed."),
    amend: z.boolean().optional().describe("Replace the last commit."),
    ...sandboxInput,
  }),
  example: { message: "Retry failed uploads" },
  notes:
    "It stages the changes itself, and runs the repository's hooks. Outside a task it takes only what calls have changed. It leaves out new secret files and very large ones, unless paths names them.",
  keywords: "save record check in stage add version control work",
  timeout: 600,
  plan: ({ message, paths, all = false, amend = false }, { checkout }) => ({
    message,
    all,
    amend,
    paths: paths && pathspecs(checkout, paths).map((spec) => spec.slice(LITERAL.length)),
  }),
  async footprint({ paths = [] }, { git }) {
    const { files } =
      paths.length > 0
        ? await readStatus(
            git,
            paths.map((path) => LITERAL + path),
          )
        : { files: [] };
    const held = await heldBack(
      git,
      files.filter(({ path }) => paths.includes(path)),
    );
    const concern = `it commits ${listPaths(held)}, which is secret or over ${formatBytes(MAX_COMMITTED_BYTES)}`;
    return { runs: "hooks", ...(held.length > 0 && { concern }) };
  },
  async preview({ message, ...wanted }, context) {
    const { branch, files, leftOut, warnings } = await selectFiles(context, wanted);
    const held = await heldBack(context.git, files);
    const hidden = [...leftOut, ...held].map((path) => `:(exclude,literal)${path}`);
    const { text } = await diffChanges(context.git, {
      pathspecs: [...(wanted.paths ?? []).map((path) => LITERAL + path), ...hidden],
    });
    const notes = [...held.map((path) => `It takes ${path}, whose content is not shown.`), ...warnings];
    return [
      `${wanted.amend ? "Replace the last commit of" : "Commit to"} ${branch ?? "a detached HEAD"}:\n${message}`,
      ...notes,
      withoutSecretDiffs(text),
    ].join("\n\n");
  },
  run: ({ message, ...wanted }, context) =>
    context.exclusively("index", async () => {
      const selection = await selectFiles(context, wanted);
      if (wanted.amend) await prepareAmend(context, selection.branch);
      await commitSelection(selection, message, wanted.amend, context);
      const { branch, leftOut, warnings } = selection;
      const { commit, ...described } = await describeHead(context.git);
      return {
        commit,
        branch,
        ...described,
        ...(leftOut.length > 0 && { leftOut, warnings }),
        ...(await operationInProgress(context.git)),
      };
    }),
});
