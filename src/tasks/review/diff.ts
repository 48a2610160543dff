// A diff for a person to review, file by file.

import { type Change, listChanges } from "../../base/git/changes.js";
import { PLAIN_DIFF_FLAGS } from "../../base/git/diff.js";
import { noteEncrypted } from "../../base/git/encrypted.js";
import { type Git, LITERAL } from "../../base/git/git.js";
import { MIB } from "../../base/text.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import { withoutSecretDiffs } from "../../policy/secrets/secret-output.js";
import { mainGit, type TaskServices } from "../services.js";

const MAX_OPEN_LINES = 500;
const MAX_OPEN_CHARS = 100_000;
/** Once this much is open, the other files are folded too, so that the page stays quick. */
const MAX_TOTAL = { files: 100, lines: 5000 };
const MAX_FILE_CHARS = 2 * MIB;
const GENERATED =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|[\w.-]+\.lockb?)$|\.(min\.(js|css)|(js|css)\.map)$/;

/** Two commits or trees. */
export interface Range {
  from: string;
  to: string;
}

export interface DiffFile extends Change {
  /** Why the file's lines are left out. Only those of a secret or a binary file cannot be asked for. */
  folded?: "secret" | "binary" | "generated" | "large" | "one of many";
  /** Its hunks, with secrets masked. */
  text?: string;
}

const isSecret = ({ path, from = path }: Change) => isSecretFile(path) || isSecretFile(from);

/** Masks a diff. A line of a private key is masked whole, so give it back its sign, on which the later lines' numbers rest. */
function maskDiff({ mask }: TaskServices, diff: string): string {
  const signs = diff.split("\n").map((line) => /^[+ -]?/.exec(line)?.[0] ?? "");
  const lines = mask(diff).split("\n");
  const signed = (line: string, sign = "") => (line.startsWith(sign) ? line : sign + line);
  return (lines.length === signs.length ? lines.map((line, index) => signed(line, signs[index])) : lines).join("\n");
}

/** The files that the main checkout's attributes call generated. A task cannot fold its own files away by that. */
async function markedAsGenerated(git: Git, changes: Change[]): Promise<Set<string>> {
  const stdin = changes.map(({ path }) => path).join("\0");
  // Git prints three fields for each file: its path, the attribute and the value.
  const fields = (await git.output(["check-attr", "-z", "--stdin", "linguist-generated"], { stdin })).split("\0");
  return new Set(fields.filter((_path, index) => index % 3 === 0 && /^(set|true)$/.test(fields[index + 2] ?? "")));
}

/** Returns a function that gives the hunks of each of these files. They are found by blob, which no odd path can disturb. */
async function hunksOf(
  git: Git,
  { from, to }: Range,
  changes: Change[],
): Promise<(change: Change) => string | undefined> {
  const paths = changes.flatMap(({ path, from }) => [path, from ?? []].flat()).map((path) => LITERAL + path);
  const args = [
    "diff",
    ...PLAIN_DIFF_FLAGS,
    "--find-renames",
    "--full-index",
    "--submodule=short",
    "--ignore-submodules=none",
    from,
    to,
    "--",
    ...paths,
  ];
  const sections = paths.length > 0 ? (await git.output(args)).split(/(?<=\n)(?=diff --git )/) : [];
  const byBlobs = new Map(
    sections.map((section) => [/\nindex (\w+\.\.\w+)/.exec(section)?.[1], /\n(@@ .*)/s.exec(section)?.[1] ?? ""]),
  );
  return ({ blobs: [before, after] }) => {
    const none = "0".repeat(before.length);
    // A file that became a link, or the reverse, is shown as removed and added.
    const halves = [`${before}..${none}`, `${none}..${after}`].map((blobs) => byBlobs.get(blobs));
    return before === after
      ? ""
      : (byBlobs.get(`${before}..${after}`) ?? (halves.includes(undefined) ? undefined : halves.join("")));
  };
}

/** Lists every changed file, with the lines of those that are not folded. */
export async function readDiff(services: TaskServices, range: Range): Promise<DiffFile[]> {
  const git = mainGit(services);
  const changes = await listChanges(git, range.from, range.to);
  const generated = await markedAsGenerated(git, changes);
  const room = { ...MAX_TOTAL };
  function whyFolded(change: Change): DiffFile["folded"] {
    const lines = Number(change.added) + Number(change.removed);
    if (isSecret(change)) return "secret";
    if (change.added === null) return "binary";
    if (generated.has(change.path) || GENERATED.test(change.path)) return "generated";
    if (lines > MAX_OPEN_LINES) return "large";
    if (room.files === 0 || lines > room.lines) return "one of many";
    room.files--;
    room.lines -= lines;
    return undefined;
  }
  const files = changes.map((change) => ({ ...change, folded: whyFolded(change) }));
  const textOf = await hunksOf(
    git,
    range,
    files.filter(({ folded }) => !folded),
  );
  return files.map((file): DiffFile => {
    if (file.folded) return file;
    const text = textOf(file);
    return text === undefined || text.length > MAX_OPEN_CHARS
      ? { ...file, folded: "large" }
      : { ...file, text: maskDiff(services, text) };
  });
}

/** The hunks of one file, folded or not. Undefined if it has not changed, or is a secret file. */
export async function readFileDiff(services: TaskServices, range: Range, path: string): Promise<string | undefined> {
  const git = mainGit(services);
  const change = (await listChanges(git, range.from, range.to)).find((each) => each.path === path);
  const hunks = change && !isSecret(change) ? (await hunksOf(git, range, [change]))(change) : undefined;
  const text = hunks && maskDiff(services, hunks);
  return text && text.length > MAX_FILE_CHARS
    ? `${text.slice(0, MAX_FILE_CHARS)}\n\\ The rest is too long. toolcrib diff shows it.`
    : text;
}

/** The whole diff as text, with secrets masked. */
export async function diffAsText(services: TaskServices, { from, to }: Range): Promise<string> {
  const args = [
    "diff",
    ...PLAIN_DIFF_FLAGS,
    "--find-renames",
    "--submodule=short",
    "--ignore-submodules=none",
    from,
    to,
    "--",
  ];
  const git = mainGit(services);
  const diff = await noteEncrypted(git, await git.output(args), `git diff ${from} ${to}`);
  return maskDiff(services, withoutSecretDiffs(diff));
}
