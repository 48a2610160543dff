import * as z from "zod";
import { diffChanges } from "../../base/git/diff.js";
import { withoutSecretDiffs } from "../../policy/secrets/secret-output.js";
import { defineTool } from "../define.js";
import { pathsInput, pathspecs, refInput } from "./arguments.js";

export default defineTool({
  name: "git.diff",
  description: "Show uncommitted changes, new files included, or those since ref.",
  effect: "read",
  traits: { runsPrograms: false },
  input: z.strictObject({
    ref: refInput.describe("A commit to compare the files with, or a range such as main...HEAD."),
    paths: pathsInput,
    staged: z.boolean().optional().describe("Only what is in the index."),
    stat: z.boolean().optional().describe("Only the number of changed lines in each file."),
  }),
  example: { ref: "main...HEAD", stat: true },
  notes: "For the changes of one commit, pass its id followed by ^!.",
  keywords: "compare difference branches versions review what changed lines",
  async run({ paths, ...options }, { git, checkout, dropped }) {
    const { text, droppedBytes } = await diffChanges(git, { ...options, pathspecs: pathspecs(checkout, paths) });
    dropped(droppedBytes);
    return { text: withoutSecretDiffs(text) };
  },
});
