import { dirname, join, relative } from "node:path";
import { messageOf } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import { fingerprintsOf, readSmallText } from "../../base/formats/small-text.js";
import { type Launch, runProcess } from "../../base/process/process.js";
import { clip, countNewlines } from "../../base/text.js";
import { declareTool, TOOL_KEYS, withKnownKeys } from "../../catalog/declaration.js";
import { Sandbox } from "../../policy/sandbox/sandbox.js";
import type { ReadContext, ReadResult } from "../read-result.js";
import { compiledModules, type ModuleJob, type ModuleMessage, moduleHost } from "./module-process.js";

const LOAD_TIMEOUT_MS = 8000;
const RETRY_MS = 10_000;

const ADVICE: [RegExp, string][] = [
  [/module 'zod/, 'Import z from "toolcrib".'],
  [/Cannot find (module|package)/, "Check that path, or install the package."],
  [/JSON Schema/, "Input must be JSON, so take a date or the like as a string."],
  [/^it (did not finish|ended its)/, "Work that a tool does belongs inside run."],
];

type Description = Extract<ModuleMessage, { type: "described" | "broken" }> & { hung?: boolean };

/** Loads `files` in order in one child process and describes each. Stops early if the process crashes or hangs. */
async function describeSome(
  files: string[],
  { root, cacheFolder }: ReadContext,
  launch: Launch | undefined,
): Promise<Description[]> {
  const descriptions: Description[] = [];
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(), LOAD_TIMEOUT_MS);
  const job: ModuleJob = {
    action: "describe",
    definedIn: root,
    files: files.map((file) => join(root, file)),
    cacheFolder: compiledModules(cacheFolder),
  };
  const onMessage = (message: unknown) => {
    timer.refresh();
    // The cast is safe because the module host sends only descriptions for a "describe" job.
    descriptions.push(message as Description);
  };
  const { exitCode, stderr } = await runProcess(moduleHost(), {
    cwd: root,
    stdin: JSON.stringify(job),
    signal: stalled.signal,
    onMessage,
    launch,
  }).finally(() => clearTimeout(timer));
  // An earlier file's async work may cause a crash, so blame a file only if it came first. The caller retries the rest.
  if (descriptions.length === files.length || (descriptions.length > 0 && !stalled.signal.aborted)) return descriptions;
  const lastError = clip(/^\w*Error.*/m.exec(stderr.text)?.[0] ?? stderr.text.trim().split("\n").at(-1) ?? "", 200);
  const message = stalled.signal.aborted
    ? `it did not finish loading in ${LOAD_TIMEOUT_MS / 1000} s`
    : `it ended its process with code ${exitCode}${lastError && `: ${lastError}`}`;
  return [...descriptions, { type: "broken", message, imported: [], hung: stalled.signal.aborted }];
}

function toReadResult(
  description: Description,
  file: string,
  root: string,
  fingerprints: ReadResult["fingerprints"],
): ReadResult {
  const fromRoot = (path: string) => relative(root, path).replaceAll("\\", "/");
  const result: ReadResult = {
    tools: [],
    problems: [],
    fingerprints: { ...fingerprintsOf(root, description.imported.map(fromRoot)), ...fingerprints },
  };
  const text = readSmallText(root, file, []) ?? "";
  /** The number of the first line that has `key`, within the `defineTool` call of the tool called `name`. */
  const lineOf = (key: unknown, name: unknown) => {
    const asPattern = (word: unknown) => String(word).replace(/\W/g, ".");
    const nameAt = Math.max(0, text.search(new RegExp(`["'\`]${asPattern(name)}["'\`]`)));
    const toolAt = Math.max(0, text.lastIndexOf("defineTool", nameAt));
    const keyOffset = Math.max(0, text.slice(toolAt).search(new RegExp(`\\b${asPattern(key)}\\b["']?\\s*[:(]`)));
    return countNewlines(text, toolAt + keyOffset) + 1;
  };

  if (description.type === "broken") {
    const at = description.file ? fromRoot(description.file) : file;
    const message = `${at === file ? "It" : file} could not be loaded: ${clip(description.message.replaceAll(`${root}/`, ""), 400).replace(/\.$/, "")}.`;
    result.problems.push({
      file: at,
      line: description.line ?? 1,
      message,
      fix: ADVICE.find(([sign]) => sign.test(description.message))?.[1] ?? "Mend it.",
      severity: "error",
    });
    return { ...result, retryAt: Date.now() + (description.hung ? 100 * RETRY_MS : RETRY_MS) };
  }
  // Outside the tool's own folder, an agent can edit a file without asking.
  const ownFolder = file.startsWith(".toolcrib/") ? ".toolcrib/" : `${dirname(file)}/`;
  const importsCheckout = description.imported
    .map(fromRoot)
    .some((path) => !path.startsWith(ownFolder) && !/^\.\.\/|(^|\/)node_modules\//.test(path));
  for (const written of description.tools) {
    const { entry, fault } = declareTool(
      () => withKnownKeys(written, [...Object.keys(TOOL_KEYS), "preview"]),
      (_inputSchema, { preview }) => ({
        kind: "module",
        file,
        ...(preview === true && { previews: true }),
        ...(importsCheckout && { importsCheckout }),
      }),
    );
    if (entry) result.tools.push({ entry, file, line: lineOf("name", entry.name) });
    if (fault) result.problems.push(fault.toProblem(file, lineOf(fault.path[0], written.name)));
  }
  return result;
}

function hasChangedSince(path: string, time: number): boolean {
  const changedAt = Math.floor(entryAt(path)?.ctimeMs ?? 0);
  // A time in the future comes from another machine's clock, as on a network drive, and is ignored.
  return changedAt > time && changedAt <= Date.now();
}

/**
 * Reads TypeScript tools by loading them in a child process. This runs their code, so the repository must be trusted.
 */
export async function readModuleFiles(files: string[], context: ReadContext): Promise<ReadResult[]> {
  const fingerprints = files.map((file) => fingerprintsOf(context.root, [file, "tsconfig.json"]));
  const startedAt = Date.now();
  const descriptions: Description[] = [];
  const sandbox = new Sandbox(context.repository);
  try {
    const launch = await sandbox.inspection(context.root);
    while (descriptions.length < files.length)
      descriptions.push(...(await describeSome(files.slice(descriptions.length), context, launch)));
  } catch (error) {
    while (descriptions.length < files.length)
      descriptions.push({ type: "broken", message: messageOf(error), imported: [] });
  } finally {
    sandbox.close();
  }
  return descriptions.map((description, index) => {
    const result = toReadResult(description, files[index] ?? "", context.root, fingerprints[index] ?? {});
    // Imports are fingerprinted only after loading. If one changed meanwhile, the old text may have been loaded.
    const isOutdated = description.imported.some((path) => hasChangedSince(path, startedAt));
    return isOutdated ? { ...result, retryAt: 0 } : result;
  });
}
