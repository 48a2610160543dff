import * as z from "zod";
import { readStatus } from "../../base/git/status.js";
import { defineTool } from "../define.js";
import { pathsInput, pathspecs } from "./arguments.js";

export default defineTool({
  name: "git.status",
  description: "Show the branch and the changed files.",
  effect: "read",
  traits: { runsPrograms: false },
  input: z.strictObject({ paths: pathsInput }),
  example: {},
  keywords: "current uncommitted modified staged untracked dirty conflicts which working tree",
  run: ({ paths }, { git, checkout }) => readStatus(git, pathspecs(checkout, paths)),
});
