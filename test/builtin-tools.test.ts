import { expect, test } from "vitest";
import { readBuiltinManifest } from "../src/catalog/catalog.js";
import { validate } from "../src/catalog/validate.js";
import { openRepository } from "./support/workspace.js";

const { tools } = readBuiltinManifest();

test.each(tools)(
  "$name has an example that meets its schema, and refuses unknown fields",
  ({ example, inputSchema }) => {
    expect(validate(example, inputSchema)).toEqual({ value: example, faults: [] });
    expect(validate({ ...example, surplus: 1 }, inputSchema).faults).toEqual(["surplus is not a known field."]);
  },
);

test("tools.search filters, and tools.describe gives the schema", async () => {
  const { ok, fails } = await openRepository();
  const names = async (input) => (await ok("tools.search", input)).tools.map(({ name }) => name);
  for (const query of ["git.log", "git.lgo", "git_log"]) expect((await names({ query }))[0]).toBe("git.log");
  expect(await names({ query: "commit", category: "git", readOnly: true })).not.toContain("git.commit");
  expect(await names({ query: "file", limit: 2 })).toHaveLength(2);
  expect(await ok("tools.search", { query: "zzzqqq" })).toMatchObject({
    tools: [],
    categories: expect.arrayContaining(["fs", "git"]),
  });
  expect(await ok("tools.describe", { name: "fs_move" })).toMatchObject({
    effect: "write",
    inputSchema: { required: ["from", "to"] },
  });
  await fails("UNKNOWN_TOOL", "tools.describe", { name: "fs.mvoe" });
});

/** Model-written: what someone might ask who does not know the tool's name. */
const PLAIN_WORDS = {
  "fs.read": ["show me what is in this file", "look at a screenshot"],
  "fs.list": ["what files are in this directory", "find files by extension"],
  "fs.search": ["where is this function used", "grep the code for a string"],
  "fs.write": ["make a new file", "overwrite a file"],
  "fs.edit": ["change a line of code", "substitute one string for another"],
  "fs.patch": ["apply a diff", "change several files at once"],
  "fs.move": ["rename a directory"],
  "fs.trash": ["remove a file", "get rid of a folder"],
  "fs.restore": ["undo a delete", "recover a file I removed by accident"],
  "shell.run": ["execute a terminal command"],
  "git.status": ["which files are modified", "what branch am I on"],
  "git.diff": ["compare two branches", "review my uncommitted changes"],
  "git.log": ["history of a file", "who changed this recently"],
  "git.commit": ["check in my work"],
  "tools.search": ["is there a tool for this"],
  "tools.describe": ["what parameters does a tool take"],
  "tools.list": ["browse all the tools"],
  "artifact.save": ["keep a report as proof"],
  "artifact.list": ["what evidence has been stored"],
  "artifact.read": ["see the rest of the output that was cut off"],
  "artifact.delete": ["discard stored evidence"],
  "trace.list": ["what has been done so far by the agents", "audit recent activity"],
  "trace.get": ["why did that call fail"],
  "approval.wait": ["has the user given permission yet"],
  "task.start": ["work in isolation on a new feature"],
  "task.list": ["what are the other agents working on"],
  "task.current": ["status of my task"],
  "task.sync": ["update my branch with the latest from its target"],
  "task.push": ["upload my branch to the remote"],
  "task.merge": ["land my work"],
  "task.finish": ["I am done with this task"],
  "task.cleanup": ["prune old worktrees"],
  "task.handoff": ["pass my work to someone else"],
  "task.resume": ["continue where the last agent left off"],
  "task.adopt": ["use a worktree that already exists"],
  "process.start": ["launch the dev server", "keep a watcher running"],
  "process.wait": ["is the server up yet"],
  "process.logs": ["what did the dev server print"],
  "process.stop": ["kill the dev server"],
  "process.list": ["which servers are running"],
  "task.report": ["summary of what was done"],
  "stream.start": ["create an integration branch for an epic"],
  "stream.list": ["which epics exist"],
  "stream.sync": ["the stream is behind main"],
  "stream.context": ["what is going on in this stream"],
  "context.save": ["remember this for next time"],
  "context.search": ["recall why we decided that"],
  "context.list": ["show all notes"],
  "context.forget": ["remove an outdated note"],
  verify: ["run the test suite"],
  "review.run": ["lint my changes"],
  "skills.get": ["follow a playbook"],
  "skills.list": ["which workflows are there"],
  batch: ["several calls at once"],
  "code.run": ["filter a large result with javascript"],
  "call.wait": ["get the result of a slow command that is still running"],
  "call.cancel": ["abort a stuck command"],
};

test.each(tools)("$name is found by plain words", async ({ name }) => {
  const { ok } = await openRepository();
  expect(PLAIN_WORDS).toHaveProperty([name]);
  for (const query of PLAIN_WORDS[name])
    expect(
      (await ok("tools.search", { query, limit: 3 })).tools.map((tool) => tool.name),
      query,
    ).toContain(name);
});
