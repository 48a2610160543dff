import { cpSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PROJECT, run } from "./command.js";
import { makeFolder } from "./repository.js";

/** Unsets the variables that the outer `npm run` exports, because they would change how an inner npm behaves. */
const CLEAN = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^(npm_|INIT_CWD)/.test(name))
    .map((name) => [name, undefined]),
);

export async function npm(cwd, ...args) {
  const result = await run("npm", args, { cwd, env: CLEAN });
  if (result.code !== 0) throw new Error(`npm ${args.join(" ")} failed:\n${result.stdout}${result.stderr}`);
  return result;
}

/** Copies this project, including uncommitted changes, into a new git repository that looks like a fresh clone. */
export async function freshClone() {
  const clone = makeFolder();
  const list = async (...flags) => (await run("git", ["ls-files", "-z", ...flags])).stdout.split("\0").filter(Boolean);
  const deleted = await list("--deleted");
  for (const file of await list("--cached", "--others", "--exclude-standard")) {
    if (!deleted.includes(file)) cpSync(join(PROJECT, file), clone.path(file));
  }
  clone.git("init", "--quiet", "--initial-branch=main");
  clone.git("add", "--all");
  clone.git("commit", "--quiet", "--message=Snapshot");
  return clone;
}

export async function pack(folder = PROJECT) {
  const target = makeFolder();
  const { stdout } = await npm(folder, "pack", "--silent", "--pack-destination", target.root);
  return target.path(stdout.trim().split("\n").at(-1));
}

/** Installs the npm package `spec` globally, under a temporary prefix. */
export async function installGlobally(spec) {
  const prefix = makeFolder();
  await npm(prefix.root, "install", "--global", "--prefix", prefix.root, spec);
  return { bin: prefix.path("bin/toolcrib"), path: prefix.path("bin") + delimiter + process.env.PATH };
}
