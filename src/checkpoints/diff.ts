import { diffOf } from "../base/files/editing/preview.js";
import { decodeText } from "../base/files/text-file.js";
import { formatBytes, MIB, printable } from "../base/text.js";
import { isSecretFile } from "../policy/secrets/secret-files.js";
import type { FileChange, History, Version } from "./history.js";
import { changesOfSteps, findStep, pathsOfContents } from "./journal.js";
import { contentReader } from "./restoring/write.js";
import { contentId } from "./storage/contents.js";

const MAX_FILE_BYTES = MIB;
const MAX_DIFF_LENGTH = 4 * MIB;
const FILES_PER_BATCH = 100;

const octal = ({ mode }: Version) => mode.toString(8);

function modeLines({ before, after }: FileChange): string[] {
  if (before && after)
    return before.mode === after.mode ? [] : [`old mode ${octal(before)}`, `new mode ${octal(after)}`];
  return after ? [`new file mode ${octal(after)}`] : before ? [`deleted file mode ${octal(before)}`] : [];
}

function contentLines({ path, before, after }: FileChange, read: (version: Version) => Buffer | undefined): string[] {
  if (before?.content && before.content === after?.content) return [];
  const texts: (string | undefined)[] = [];
  for (const version of [before, after]) {
    const bytes = version && read(version);
    if (version && !bytes) return ["(Its content was not kept.)"];
    if (bytes && bytes.length > MAX_FILE_BYTES)
      return [`(Over ${formatBytes(MAX_FILE_BYTES)}: its changes are not shown.)`];
    const text = bytes && decodeText(bytes, path)?.text;
    if (bytes && text === undefined) return ["(A binary file: its changes are not shown.)"];
    texts.push(text);
  }
  return [diffOf(path, texts[0], texts[1])];
}

/**
 * Shows what the call after a checkpoint changed, as a diff in git's format. A secret file shows only its name, even if
 * it was moved or copied.
 */
export async function diffOfCheckpoint(history: History, id: string): Promise<string> {
  const step = findStep(history.db, id);
  const changes = changesOfSteps(history.db, [step]).get(step.id) ?? [];
  const contentsOf = ({ before, after }: FileChange) => [before, after].flatMap((version) => version?.content ?? []);
  const holders = pathsOfContents(history.db, changes.flatMap(contentsOf));
  const secrets = new Set(holders.filter(({ path }) => isSecretFile(path)).map(({ content }) => content));
  secrets.delete(contentId(Buffer.alloc(0)));
  const isSecret = (change: FileChange) =>
    isSecretFile(change.path) || contentsOf(change).some((id) => secrets.has(id));
  let diff = "";
  for (let start = 0; start < changes.length; start += FILES_PER_BATCH) {
    const batch = changes.slice(start, start + FILES_PER_BATCH);
    const versions = diff.length < MAX_DIFF_LENGTH ? batch.flatMap(({ before, after }) => [before, after]) : [];
    const read = await contentReader(history, versions);
    for (const change of batch) {
      const name = printable(change.path).replaceAll("\n", "\\n");
      let body = ["(A secret file: its changes are not shown.)"];
      if (diff.length >= MAX_DIFF_LENGTH) body = ["(The diff is too long to show this file.)"];
      else if (!isSecret(change)) body = contentLines({ ...change, path: name }, read);
      diff += `${[`diff --git a/${name} b/${name}`, ...modeLines(change), ...body].join("\n")}\n`;
    }
  }
  return diff;
}
