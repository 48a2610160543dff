import type { Repository } from "../../base/git/repository.js";
import { inShell, runProcess } from "../../base/process/process.js";
import { clip } from "../../base/text.js";
import { hookCommand } from "../../hosts/conventions.js";
import type { Host, Piece } from "../../hosts/host.js";
import { HOSTS } from "../../hosts/hosts.js";
import { describeProject, hostsInUse } from "../setup/project.js";
import { Wiring } from "../setup/wiring.js";
import { type Finding, fault, fromProblem, ok, REINSTALL, warning } from "./finding.js";
import { checkToolHooks } from "./tool-hooks.js";

const HOOK_TIMEOUT_MS = 10_000;

/**
 * Runs the hook command that `init` would write. The command in the host's file is never run, because it may come from
 * an untrusted clone.
 */
async function checkHook({ id, title }: Host, root: string, ownCommand: string[] | undefined): Promise<Finding[]> {
  const argv = ownCommand ? [...ownCommand, "hook", id] : inShell(hookCommand(id), root);
  const { exitCode, stdout, stderr } = await runProcess(argv, {
    cwd: root,
    signal: AbortSignal.timeout(HOOK_TIMEOUT_MS),
  });
  if (exitCode === 0 && stdout.text.includes("get_steering")) return [];
  const output = clip((stderr.text || stdout.text).trim(), 300) || "no output";
  return [fault(title, `Its hook exited with ${exitCode}: ${output}`, REINSTALL)];
}

/** Checks one piece of a host's wiring: its server entry, its hook or its instructions. */
function checkPiece({ id, title }: Host, piece: Piece, wiring: Wiring): Finding[] {
  const fix = `Run toolcrib init --host ${id}.`;
  const [file] = wiring.filesWith(piece);
  if (wiring.problems.some((problem) => problem.file === piece.file)) return [];
  if (file === undefined && piece.role === "instructions")
    return piece.localFiles?.length === 0 ? [] : [warning(title, `${piece.file} does not point to get_steering.`, fix)];
  if (file === undefined && piece.role === "tool hook") {
    const isOptional = piece.content.kind === "hook" && piece.content.isExclusive;
    return isOptional
      ? []
      : [
          warning(
            title,
            `${piece.file} lacks hooks, so the host's own tools pass no policy and have no checkpoints.`,
            fix,
          ),
        ];
  }
  if (file === undefined) return [fault(title, `${piece.file} has no ${piece.role} entry for toolcrib.`, fix)];
  const label = `The ${piece.role === "tool hook" ? "hook" : piece.role} in ${file}`;
  const concern = wiring.concernIn(file, piece);
  if (concern)
    return [
      warning(title, `${label} ${concern}.`, `Unless you mean that, take it out and run toolcrib init --host ${id}.`),
    ];
  // The piece is out of date if adding it again would change the draft. Doctor never saves its drafts.
  const textOf = () => wiring.edit(file, ({ after }) => after);
  const before = textOf();
  wiring.addTo(file, piece);
  return before === textOf() ? [] : [warning(title, `${label} is out of date.`, fix)];
}

/** Checks each host's wiring. `ownCommand` starts this copy of toolcrib, and is given only if PATH has no toolcrib. */
export async function checkHosts(repository: Repository, ownCommand: string[] | undefined): Promise<Finding[]> {
  const project = await describeProject(repository);
  const wiring = await Wiring.plan(repository, project);
  const inUse = hostsInUse(project, repository.root);
  const findings: Finding[] = [];
  for (const host of HOSTS) {
    const server = host.pieces(project).find(({ role }) => role === "server");
    const isPartlyWired =
      inUse.includes(host) && host.isUsedIn(project) && server && wiring.filesWith(server).length > 0;
    if (wiring.isWired(host) || isPartlyWired) {
      const ofPieces = host.pieces(project).flatMap((piece) => checkPiece(host, piece, wiring));
      const found = [...new Map(ofPieces.map((finding) => [finding.message, finding])).values()];
      if (found.length === 0) found.push(...(await checkToolHooks(host, repository, ownCommand)));
      if (host.hook) found.push(...(await checkHook(host, repository.root, ownCommand)));
      if (found.length > 0) findings.push(...found);
      else findings.push(ok(host.title, host.hook ? "It is wired, and its hooks run." : "It is wired."));
    } else if (inUse.includes(host))
      findings.push(
        warning(host.title, "It seems to be in use, and is not wired.", `Run toolcrib init --host ${host.id}.`),
      );
  }
  if (findings.length === 0)
    findings.push(warning("hosts", "No agent host is wired.", "Run toolcrib init --host NAME."));
  const unreadable = wiring.problems.map((problem) =>
    fromProblem({ ...problem, message: problem.message.replace("It was left untouched: it", "It") }),
  );
  return [...unreadable, ...findings];
}
