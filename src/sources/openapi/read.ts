import { relative } from "node:path";
import { messageOf, ToolError } from "../../base/errors.js";
import { fingerprintsOf, type Problem } from "../../base/formats/small-text.js";
import type { Repository } from "../../base/git/repository.js";
import { sha256 } from "../../base/hash.js";
import { clip, plural } from "../../base/text.js";
import { COMMITTED_MANIFEST, configFileOf, toolsInManifest } from "../manifest-files.js";
import type { ReadContext, ReadResult } from "../read-result.js";
import type { ApiConfig } from "./api-config.js";
import type { OperationTool } from "./binding.js";
import { localManifestOf, recordedOperations } from "./recorded.js";

const MAX_FAULTS = 10;

const problemOf = ({ name }: ApiConfig, severity: Problem["severity"], message: string, fix: string): Problem => ({
  file: `The API ${name}`,
  message,
  fix,
  severity,
});

function resultOf(config: ApiConfig, tools: OperationTool[], problems: Problem[]): ReadResult {
  return { tools: tools.map((entry) => ({ entry, file: configFileOf(config) })), problems, fingerprints: {} };
}

/** Reads the operations that `toolcrib manifest` last recorded. The document itself is neither parsed nor fetched. */
function readRecorded(config: ApiConfig, { root, repository, committedTools }: ReadContext): ReadResult {
  const local = localManifestOf(repository, config);
  const fingerprints = fingerprintsOf(root, [config.local ? relative(root, local) : COMMITTED_MANIFEST]);
  const tools = recordedOperations(config, config.local ? toolsInManifest(local) : committedTools());
  const unrecorded = problemOf(config, "warning", "None of its operations is recorded.", "Run toolcrib manifest.");
  const problems = tools.length > 0 ? [] : [{ ...unrecorded, tools: [`${config.name}.*`] }];
  return { ...resultOf(config, tools, problems), fingerprints };
}

/** Reads the document as it is now. If that fails, there are no `tools`, and a problem says why. */
export async function readApi(
  config: ApiConfig,
  repository: Repository,
  root: string,
): Promise<{ tools?: OperationTool[]; problems: Problem[] }> {
  const { readOperations } = await import("./record.js");
  try {
    const { tools, faults } = await readOperations(config, repository, root);
    const shown = faults.slice(0, MAX_FAULTS);
    if (faults.length > MAX_FAULTS) shown.push(`there are ${plural(faults.length - MAX_FAULTS, "more fault")}`);
    const problems = shown.map((fault) => problemOf(config, "warning", `${fault}.`, "Its other tools work."));
    return { tools, problems };
  } catch (error) {
    const reason = clip(messageOf(error), 400).replace(/\.$/, "");
    const message = `Its document could not be read, so any tools from it stay as recorded: ${reason}.`;
    const isSetup = error instanceof ToolError && error.code === "UNAVAILABLE";
    const fix = isSetup ? error.next : `Check its spec in ${configFileOf(config)}.`;
    return { problems: [problemOf(config, "error", message, fix)] };
  }
}

export async function readApiSource(config: ApiConfig, context: ReadContext): Promise<ReadResult> {
  const { isRecording, trusted, readCache, repository, root } = context;
  if (!isRecording)
    return readCache.cached(`openapi ${sha256(JSON.stringify(config))}`, async () => readRecorded(config, context));
  if (!trusted) return { ...readRecorded(config, context), needsTrust: true };
  const { tools, problems } = await readApi(config, repository, root);
  return tools ? resultOf(config, tools, problems) : { ...readRecorded(config, context), problems };
}
