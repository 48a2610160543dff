import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { rgPath } from "@vscode/ripgrep";
import { startPortal, startServer } from "./client.mjs";
import { CLEAN_ENV, IN_MEMORY, makeRepository, measureInTurns, report, timed } from "./measure.mjs";
import { reference } from "./servers.mjs";

const source = (lines, seed = 0) =>
  Array.from({ length: lines }, (_, line) => `export const value${line} = compute(${seed}, "line ${line}");\n`).join(
    "",
  );

function compare(measure, { ours, theirs }, unit, atMost) {
  report(measure, ours / theirs, unit, { atMost, detail: `${ours.toFixed(2)} ms, ${theirs.toFixed(2)} ms` });
}

async function besideReferenceServer(parent, measure) {
  const content = `${source(150)}const state = 0;\n${source(150, 1)}`;
  const root = makeRepository({ "src/ours.ts": content, "src/theirs.ts": content }, parent);
  const portal = await startPortal(root);
  const server = await startServer([reference("filesystem"), root], root, { stderr: "ignore" });
  const times = await measure(portal, server, join(root, "src/theirs.ts"));
  await Promise.all([portal.stop(), server.stop()]);
  return times;
}

function read(portal, server, path) {
  const reads = {
    ours: timed(() => portal.call("fs.read", { path: "src/ours.ts" }), 'compute(1, "line 149")'),
    theirs: timed(() => server.use("read_text_file", { path }), 'compute(1, "line 149")'),
  };
  return measureInTurns(reads, 3000);
}

function editOneLine(portal, server, path) {
  const counts = { ours: 0, theirs: 0 };
  const texts = (side) => [`state = ${counts[side]};`, `state = ${++counts[side]};`];
  const edit = ([old, changed]) => portal.call("fs.edit", { path: "src/ours.ts", old, new: changed });
  const editTheirs = ([oldText, newText]) => server.use("edit_file", { path, edits: [{ oldText, newText }] });
  const edits = {
    ours: timed(() => edit(texts("ours")), '"replaced":1'),
    theirs: timed(() => editTheirs(texts("theirs")), "+const state"),
  };
  return measureInTurns(edits, 2000);
}

async function search() {
  const file = (index) => [
    `pkg${index % 50}/dir${index % 997}/file${index}.ts`,
    source(60, index) + (index % 100 ? "" : "// needle_here\n"),
  ];
  const root = makeRepository(Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => file(index))));
  const portal = await startPortal(root);
  async function bare() {
    const child = spawn(rgPath, ["--line-number", "needle_\\w+", "."], {
      cwd: root,
      env: CLEAN_ENV,
      stdio: ["ignore", "pipe", "inherit"],
    });
    return (await Promise.all([text(child.stdout), once(child, "close")]))[0];
  }
  const searches = {
    ours: timed(() => portal.call("fs.search", { pattern: "needle_\\w+" }), '"matches":200'),
    theirs: timed(bare, "file19900.ts"),
  };
  compare("fs.search in 20,000 files", await measureInTurns(searches, 31), "x ripgrep", 1.3);
  await portal.stop();
}

export default async function files() {
  compare("fs.read of 300 lines", await besideReferenceServer(undefined, read), "x filesystem", 1);
  // The reference server keeps no checkpoint and syncs nothing. An edit without either is level with it.
  if (IN_MEMORY)
    compare(
      "fs.edit of one line in it, in memory",
      await besideReferenceServer(IN_MEMORY, editOneLine),
      "x filesystem",
      1.3,
    );
  compare("fs.edit, synced to this disk", await besideReferenceServer(undefined, editOneLine), "x filesystem");
  await search();
}
