import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { startPortal } from "./client.mjs";
import { BIN, CLEAN_ENV, makeCommittedRepository, makeFolder, measureInTurns, report, timed } from "./measure.mjs";

const PACKAGES = 100;
const run = promisify(execFile);

/** A registry on this machine, with packages of 20 files each. */
async function serveRegistry() {
  const files = Object.fromEntries(
    Array.from({ length: 20 }, (_, index) => [`package/${index}.js`, "export {};\n".repeat(200)]),
  );
  const tarballOf = (name) => {
    const folder = makeFolder({ ...files, "package/package.json": JSON.stringify({ name, version: "1.0.0" }) });
    return execFileSync("tar", ["-cz", "package"], { cwd: folder });
  };
  const server = createServer(({ url, headers }, response) => {
    const [, name, isFile] = /^\/([\w-]+)(\.tgz)?/.exec(url) ?? [];
    const version = { name, version: "1.0.0", dist: { tarball: `http://${headers.host}/${name}.tgz` } };
    response.end(
      isFile
        ? tarballOf(name)
        : JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

export default async function sandbox() {
  const registry = await serveRegistry();
  const npmrc = `registry=http://127.0.0.1:${registry.address().port}\naudit=false\nfund=false\nupdate-notifier=false\n`;
  const env = { ...CLEAN_ENV, HOME: makeFolder({ ".npmrc": npmrc }) };
  const dependencies = Object.fromEntries(
    Array.from({ length: PACKAGES }, (_, index) => [`package-${index}`, "1.0.0"]),
  );
  const { root, git } = makeCommittedRepository({
    "package.json": JSON.stringify({ dependencies }),
    ".gitignore": "node_modules\n",
  });
  await run("npm", ["install"], { cwd: root, env });
  git("add", "--all");
  git("commit", "--quiet", "--message=Lock");
  await run(process.execPath, [BIN, "trust"], { cwd: root, env });
  const portal = await startPortal(root, env);
  const { taskSession, path } = JSON.parse(await portal.call("task.start", { title: "Bench" })).data;
  const inTask = (command) => timed(() => portal.call("shell.run", { command }, { taskSession }), '"exitCode":0');
  const bare = (cwd, ...argv) => timed(() => run(argv[0], argv.slice(1), { cwd, env }).then(() => ""), "");

  if (
    !(await portal.call("shell.run", { command: "true" }, { taskSession, dryRun: true })).includes("in the sandbox")
  ) {
    report("the sandbox", Number.NaN, "");
  } else {
    const node = bare(root, process.execPath, "-e", "0");
    const times = await measureInTurns(
      { node, read: inTask("true"), write: inTask("/bin/true"), add: inTask("git add .") },
      31,
    );
    // A sandboxed command that had to start a relay and probe for servers took four times as long as Node does.
    const versusNode = (measure, ms, atMost) =>
      report(measure, ms / times.node, "x node -e 0", { atMost, detail: `${ms.toFixed(0)} ms` });
    versusNode("true, in a task's sandbox", times.read, 2);
    versusNode("a command that may write and has the network", times.write);
    versusNode("git add, through the broker", times.add);

    const afresh = (folder, install) => () => {
      rmSync(join(folder, "node_modules"), { recursive: true, force: true });
      return install();
    };
    const { ours, theirs } = await measureInTurns(
      { ours: afresh(path, inTask("npm ci")), theirs: afresh(root, bare(root, "npm", "ci")) },
      5,
    );
    report(`a warm npm ci of ${PACKAGES} packages`, ours / theirs, "x a bare one", {
      detail: `${ours.toFixed(0)} ms, ${theirs.toFixed(0)} ms`,
    });
  }
  await portal.stop();
  registry.close();
}
