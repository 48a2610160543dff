import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sniff } from "../../base/files/media.js";
import { entryAt } from "../../base/files/paths.js";
import { emptyTree } from "../../base/git/changes.js";
import { gitIn, PATHS_ONLY, pathsIn } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { clip, formatBytes, MIB, plural, tail } from "../../base/text.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import { maskSecrets, PRIVATE_KEY_START } from "../../policy/secrets/secrets.js";
import type { TaskServices, Workplace } from "../services.js";
import { type CheckResult, logOf, NO_SUCH_PROGRAM, runChecks } from "../worktree/run-commands.js";
import { prepareWorktree, withTempWorktree } from "../worktree/setup.js";
import { hashOf, saveEvidence, workingTree } from "./evidence.js";

const LARGE_FILE_BYTES = MIB;
/** The file and line at the start of a linter's message: `a.ts:12`, `a.ts(12` or `--> a.rs:12`. */
const LOCATION = /^\s*(?:-->\s*)?([^\s:()]+\.\w+)(?::|\()(\d+)/;

export interface Finding {
  /** "secret", "conflict-marker", "large-file", or the linter command that reported the finding. */
  kind: string;
  path?: string | undefined;
  line?: number | undefined;
  message: string;
}

/** `key` identifies a finding across versions of a file, so it leaves out the line number. */
type KeyedFinding = Finding & { key: string };

function scan(path: string, size: number, read: () => Buffer): KeyedFinding[] {
  const found = (kind: string, message: string, line?: number, text = ""): KeyedFinding => ({
    kind,
    path,
    line,
    message,
    key: `${kind} ${path} ${text}`,
  });
  if (size > LARGE_FILE_BYTES) return [found("large-file", `It is ${formatBytes(size)}.`)];
  const bytes = read();
  const lines = sniff(bytes).kind === "text" ? bytes.toString().split(/\r?\n/) : [];
  return [
    ...(isSecretFile(path) ? [found("secret", "Files of this name hold secrets, and git does not ignore it.")] : []),
    ...lines.flatMap((text, index) => {
      if (/^(<{7}|>{7}) /.test(text)) return found("conflict-marker", "A conflict is not resolved.", index + 1, text);
      return maskSecrets(text, []) === text && !PRIVATE_KEY_START.test(text)
        ? []
        : found("secret", "This looks like a token, a key or a password.", index + 1, text);
    }),
  ];
}

/** Turns a failing linter's output into findings: the lines that name a location, or all lines if none does. */
function diagnostics({ command, exitCode, output }: CheckResult, root: string): KeyedFinding[] {
  if (exitCode === 0) return [];
  let heading: string | undefined;
  const lines = output
    .replaceAll(`${root}/`, "")
    .split("\n")
    .filter((line) => line.trim() && !/^(> |npm (error|ERR|warn)|make(\[\d+\])?: )/.test(line));
  const all = lines.map((text) => {
    // ESLint prints a file's name once as a heading, and then only `line:column` for each message.
    if (/^\S+\.\w+$/.test(text)) heading = text;
    const [, path = heading, line] = LOCATION.exec(text) ?? /^\s+(x)?(\d+):\d+\s/.exec(text) ?? [];
    return {
      kind: command,
      ...(line && { path, line: Number(line) }),
      message: clip(text.trim(), 300),
      key: `${command} ${line ? path : ""} ${text.replace(/\d+/g, "").replace(/\s+/g, " ")}`,
    };
  });
  const located = all.filter((finding) => "line" in finding);
  if (located.length > 0) return located;
  return all.length > 0 ? all : [{ kind: command, message: `It exited with ${exitCode}.`, key: command }];
}

function separate(now: KeyedFinding[], before: KeyedFinding[]): { introduced: Finding[]; existing: Finding[] } {
  const left = new Map<string, number>();
  for (const { key } of before) left.set(key, (left.get(key) ?? 0) + 1);
  const introduced: Finding[] = [];
  const existing: Finding[] = [];
  for (const { key, ...finding } of now) {
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    (count > 0 ? existing : introduced).push(finding);
  }
  return { introduced, existing };
}

/** Runs linters on the commit `base`, to learn which of their findings were there before. */
function lintBase(services: TaskServices, root: string, base: string, linters: Check[]): Promise<KeyedFinding[]> {
  const lint = async (workplace: Workplace) => {
    await prepareWorktree(services, workplace);
    return (await runChecks(services, workplace, linters)).flatMap((result) => diagnostics(result, workplace.path));
  };
  const name = `review ${root}`;
  return services.locks.hold(name, () => withTempWorktree(services, name, base, lint), services.signal);
}

/** Reviews the files of a checkout against `commit`. Before the first commit, every file is new. */
export async function review(
  services: TaskServices,
  workplace: Workplace,
  commit: string | undefined,
  linters: Check[],
) {
  const { path: root, id: task = null } = workplace;
  const git = gitIn(root, services.signal);
  const base = commit ?? (await emptyTree(git));
  const tree = await workingTree(git);
  const now: KeyedFinding[] = [];
  const before: KeyedFinding[] = [];
  for (const path of pathsIn(await git.output(["diff", ...PATHS_ONLY, "--diff-filter=d", base, tree]))) {
    const entry = entryAt(join(root, path));
    if (!entry?.isFile()) continue;
    // Git stores only a pointer to a file in LFS.
    const isLarge = entry.size > LARGE_FILE_BYTES;
    if (isLarge && Number(await git.output(["cat-file", "-s", `${tree}:${path}`])) <= LARGE_FILE_BYTES) continue;
    const found = scan(path, entry.size, () => readFileSync(join(root, path)));
    const old = found.length > 0 ? await git.attempt(["cat-file", "blob", `${base}:${path}`]) : undefined;
    now.push(...found);
    if (old?.exitCode === 0)
      before.push(...scan(path, Buffer.byteLength(old.stdout.text), () => Buffer.from(old.stdout.text)));
  }

  const results = await runChecks(services, workplace, linters);
  const ran = results.filter(({ exitCode }) => exitCode !== NO_SUCH_PROGRAM);
  const warnings = results
    .filter((result) => !ran.includes(result))
    .map(({ command, output }) => `${command} could not run: ${tail(output.trim().split("\n").at(-1) ?? "", 200)}`);
  const failing = linters.filter((_linter, index) => ![0, NO_SUCH_PROGRAM].includes(results[index]?.exitCode ?? 0));
  now.push(...ran.flatMap((result) => diagnostics(result, root)));
  if (commit && failing.length > 0) before.push(...(await lintBase(services, root, commit, failing)));

  const { introduced, existing } = separate(now, before);
  const counts = `${plural(introduced.length, "finding")} introduced, ${existing.length} there before`;
  const summary = [counts, ...warnings].join("; ");
  const log = `${JSON.stringify({ introduced, existing }, null, 1)}\n\n${logOf(results)}`;
  const passed = introduced.length === 0 ? 1 : 0;
  const stamp = { kind: "review", tree, task, summary, passed, isClean: 0, results: null } as const;
  const { artifactId } = await saveEvidence(services, { ...stamp, checks: hashOf(["review", ...linters]) }, log);
  return {
    introduced,
    existing,
    linters: ran.map(({ command }) => command),
    artifactId,
    ...(warnings.length > 0 && { warnings }),
  };
}
