import { cpSync, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import type { JsonObject } from "../../base/formats/json.js";
import { gitIn, pathsIn } from "../../base/git/git.js";
import { locateRepository, type Repository } from "../../base/git/repository.js";
import { sha256 } from "../../base/hash.js";
import { packagePath } from "../../base/package.js";
import type { Host, Piece, RunWiring } from "../../hosts/host.js";
import { HOSTS, hostOfProgram } from "../../hosts/hosts.js";
import { toolcribOnPath } from "./on-path.js";
import { describeProject } from "./project.js";
import { everyFileOf, Wiring } from "./wiring.js";

type WiredRun = RunWiring & { warning?: string };

/** Copies git-ignored host files, such as those from `init --local`, from the main checkout to a worktree. */
async function copyIgnoredWiring({ root, main }: Repository): Promise<void> {
  const project = await describeProject(locateRepository(main));
  const files = HOSTS.flatMap((host) => host.pieces(project).flatMap(everyFileOf)).filter(
    (file) => project.exists(file) && !existsSync(join(root, file)),
  );
  // Copy only files that git also ignores in the worktree. Any other file would be committed with the task's work.
  const { stdout } = await gitIn(root).attempt(["check-ignore", "-z", "--stdin"], {
    stdin: [...new Set(files)].join("\0"),
  });
  for (const file of pathsIn(stdout.text)) cpSync(join(main, file), join(root, file), { dereference: true });
}

/** Returns the MCP server entry. If toolcrib is not on PATH, the entry is changed to run this copy of toolcrib. */
function runnable(entry: JsonObject, root: string): JsonObject {
  if (toolcribOnPath(root)) return entry;
  const args = [packagePath("dist", "toolcrib.cjs"), "serve"];
  return { ...entry, ...(entry.args ? { command: process.execPath, args } : { command: [process.execPath, ...args] }) };
}

/**
 * Wires a host that cannot be configured by arguments. Creates the missing files in the host's folder, with a
 * .gitignore that hides them and itself. Returns false if a file already exists or belongs in the root.
 */
function wireByFiles(wiring: Wiring, missing: Piece[]): boolean {
  const { exists } = wiring.project;
  if (missing.some(({ file }) => exists(file) || dirname(file) === "." || exists(`${dirname(file)}/.gitignore`)))
    return false;
  for (const piece of missing) {
    wiring.addTo(piece.file, piece);
    wiring.edit(`${dirname(piece.file)}/.gitignore`, (draft) => {
      const line = `/${basename(piece.file)}\n`;
      if (!draft.after?.includes(line)) draft.after = `${draft.after ?? "/.gitignore\n"}${line}`;
    });
  }
  for (const draft of wiring.drafts.changed()) wiring.drafts.save(draft);
  return true;
}

async function wireHost(host: Host, worktree: Repository, folder: string): Promise<WiredRun> {
  const project = await describeProject(worktree);
  const wiring = await Wiring.plan(worktree, project);
  const pieces = host.pieces(project);
  // A run that is in a task already has no use for the hook that makes one.
  const isNeeded = ({ role, content }: Piece) =>
    role !== "instructions" && !(content.kind === "hook" && content.isExclusive);
  const missing = pieces.filter((piece) => isNeeded(piece) && wiring.filesWith(piece).length === 0);
  const server = pieces.map(({ content }) => content).find((content) => content.kind === "server");
  const isHook = ({ role }: Piece) => role !== "server";
  const main = locateRepository(worktree.main);
  const inMain = host.usesMainHooks ? await Wiring.plan(main, await describeProject(main)) : undefined;
  const forArguments = inMain
    ? pieces.filter((piece) => isNeeded(piece) && isHook(piece) && inMain.filesWith(piece).length === 0)
    : host.takesHooksAsArguments
      ? missing.filter(isHook)
      : [];
  if (missing.length + forArguments.length === 0 || !server) return {};
  const forFiles = missing.filter((piece) => (isHook(piece) || !host.wireRun) && !forArguments.includes(piece));
  const lack = `${host.title} lacks toolcrib's ${forFiles.every(isHook) ? "hooks" : "server"} in this worktree. Commit what toolcrib init writes, and task.sync.`;
  const warning = wireByFiles(wiring, forFiles) ? {} : { warning: lack };
  if (!host.wireRun) return warning;
  const file = (content: JsonObject) => {
    const path = join(folder, `${host.id}-${sha256(JSON.stringify(content)).slice(0, 8)}.json`);
    writeAtomically(path, JSON.stringify(content));
    return path;
  };
  const hooks = Object.fromEntries(
    forArguments.flatMap(({ content }) => (content.kind === "hook" ? [[content.path.at(-1), [content.item]]] : [])),
  );
  return {
    ...warning,
    ...host.wireRun({
      missing: missing.map(({ role }) => role),
      server: runnable(server.entry, worktree.root),
      hooks,
      file,
    }),
  };
}

/**
 * If `program` is an agent host, makes sure that it finds toolcrib in the worktree at `path`. Returns the arguments and
 * variables to run it with. Config files for this run are written to `folder`.
 */
export async function wireRun(program: string, path: string, folder: string): Promise<WiredRun> {
  const worktree = locateRepository(path);
  await copyIgnoredWiring(worktree);
  const host = hostOfProgram(program);
  return host ? wireHost(host, worktree, folder) : {};
}
