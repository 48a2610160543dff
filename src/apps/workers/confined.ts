// Git runs outside the sandbox, and starts this in place of a hook, a filter or an editor. It runs that code inside.
// Usage: `confined.js run PROGRAM ARGS…`, or `confined.js edit EDITOR FILE`.

import { constants, copyFileSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { runProcess } from "../../base/process/process.js";
import { confineTodoList, SPEC_VARIABLE } from "../../policy/sandbox/git/confine.js";
import { launchFrom } from "../../policy/sandbox/launch.js";
import type { SandboxSpec } from "../../policy/sandbox/spec.js";

const { [SPEC_VARIABLE]: json = "", TOOLCRIB_CONFINED_ENV: added = "{}", ...inherited } = process.env;
// The portal wrote both, so the casts are safe.
const spec = JSON.parse(json) as SandboxSpec;
const env = JSON.parse(added) as NodeJS.ProcessEnv;

async function run(argv: string[]): Promise<number> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  const gitVariables = Object.entries(inherited).filter(([name]) =>
    /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|EDITOR)$/.test(name),
  );
  // Git passes its `-c` settings on. Those that lead into the sandbox would not work inside it.
  const settings = inherited.GIT_CONFIG_PARAMETERS?.replace(
    /'[^']*'='[^']*TOOLCRIB_NODE(?:[^']|'\\.')*'|'core\.hookspath'='[^']*'/gi,
    "",
  );
  const { exitCode } = await runProcess(argv, {
    cwd: process.cwd(),
    env: { ...env, ...Object.fromEntries(gitVariables), GIT_CONFIG_PARAMETERS: settings?.trim() },
    launch: launchFrom(spec),
    signal: stop.signal,
    stdin: (input) => process.stdin.pipe(input),
    consume: (chunk) => process.stdout.write(chunk),
    consumeErrors: (chunk) => process.stderr.write(chunk),
  });
  return exitCode;
}

/** Runs an editor on a copy of one of git's files, since the sandbox cannot write those. */
async function edit(editor: string, file: string): Promise<number> {
  const folder = mkdtempSync(join(spec.temporary, "edit-"));
  const name = join(basename(folder), basename(file));
  try {
    copyFileSync(file, join(spec.temporary, name));
    const exitCode = await run(["/bin/sh", "-c", `${editor} "$TMPDIR/$0"`, name]);
    // The editor could leave a link to a file that it may not read.
    const text = readFileSync(openSync(join(spec.temporary, name), constants.O_RDONLY | constants.O_NOFOLLOW), "utf8");
    writeFileSync(file, basename(file) === "git-rebase-todo" ? confineTodoList(text) : text);
    return exitCode;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const [mode, first = "", ...rest] = process.argv.slice(2);
for (const name of [SPEC_VARIABLE, "TOOLCRIB_CONFINED_ENV"]) delete process.env[name];
const code = await (mode === "edit" ? edit(first, rest[0] ?? "") : run([first, ...rest])).catch((error: unknown) => {
  console.error(`toolcrib: ${messageOf(error)}`);
  return 126;
});
process.stdout.write("", () => process.exit(code));
