import * as z from "zod";
import { resolveCommit } from "../../base/git/git.js";
import { defineTool } from "../define.js";
import { pathsInput, pathspecs, refInput } from "./arguments.js";

export default defineTool({
  name: "git.log",
  description: "List commits, newest first.",
  effect: "read",
  traits: { runsPrograms: false },
  input: z.strictObject({
    ref: refInput.describe("A branch, a commit or a range; by default HEAD."),
    paths: pathsInput,
    limit: z.int().min(1).max(1000).default(20),
    body: z.boolean().optional().describe("Include each message's body."),
  }),
  example: { paths: ["src/index.ts"], limit: 5 },
  keywords: "history recent past previous earlier who changed when author",
  async run({ ref, paths, limit, body }, { git, checkout }) {
    if (!ref && !(await resolveCommit(git, "HEAD"))) return { commits: [] };
    const args = ["log", "-z", "--format=%H%n%an%n%aI%n%s%n%b", `--max-count=${limit}`];
    const output = await git.output([...args, ref ?? "HEAD", "--", ...pathspecs(checkout, paths)]);
    const commits = output
      .split("\0")
      .filter(Boolean)
      .map((record) => {
        const [commit = "", author = "", date = "", subject = "", ...rest] = record.split("\n");
        return { commit, author, date, subject, ...(body && { body: rest.join("\n").trim() }) };
      });
    return { commits };
  },
});
