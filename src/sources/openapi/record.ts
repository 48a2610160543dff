import { messageOf } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import { readBuiltinManifest } from "../../catalog/catalog.js";
import { maskSecrets } from "../../policy/secrets/secrets.js";
import { type ApiConfig, isIncluded, matchesAny } from "./api-config.js";
import { namesOf, type OperationTool } from "./binding.js";
import { loadDocument } from "./document.js";
import { documentFiles } from "./document-files.js";
import { entryOf } from "./entry.js";
import { type Operation, operationsOf } from "./operations.js";

/** The patterns of the config that match no operation, which are likely to be misspelt. */
function unusedPatterns({ include = [], exclude = [], effects = {} }: ApiConfig, names: string[]): string[] {
  return Object.entries({ include, exclude, effects: Object.keys(effects) }).flatMap(([key, patterns]) =>
    patterns.filter((each) => !matchesAny(each, names)).map((each) => `"${each}" in ${key} matches no operation`),
  );
}

/** Reads an API's document, and gives a tool for each operation. `faults` says what was left out or is not checked. */
export async function readOperations(
  config: ApiConfig,
  repository: Repository,
  root: string,
): Promise<{ tools: OperationTool[]; faults: string[] }> {
  const { spec, read, secrets } = documentFiles(config, repository, root);
  // A server may repeat the credentials that it was sent, in its document or in its refusal.
  const document = await loadDocument(spec, read).catch((error: Error) => {
    throw Object.assign(error, { message: maskSecrets(error.message, secrets) });
  });
  const faults = new Set<string>();
  const prefix = `${config.name}.`;
  const reserved = readBuiltinManifest().tools.flatMap(({ name }) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : [],
  );
  const operations = operationsOf(document, reserved, (fault) => faults.add(fault));
  if (operations.length === 0) throw new Error(["it has no operations", ...faults].slice(0, 2).join("; "));
  const namesFor = ({ name, id }: Operation) => namesOf({ name: prefix + name, binding: { api: config.name, id } });
  const tools = operations
    .filter((operation) => isIncluded(config, namesFor(operation)))
    .flatMap((operation) => {
      try {
        const report = (fault: string) => faults.add(`a part of some input is not checked, because ${fault}`);
        return entryOf(config, operation, { document, spec }, report);
      } catch (error) {
        faults.add(`${operation.name} is left out, because ${messageOf(error)}`);
        return [];
      }
    });
  const all = { tools, faults: [...unusedPatterns(config, operations.flatMap(namesFor)), ...faults] };
  // Examples that merely look like secrets stay, or the manifest would differ on a machine without the credentials.
  const mask = (found: string) => (secrets.includes(found) ? maskSecrets(found, secrets) : found);
  return secrets.length > 0 ? JSON.parse(maskSecrets(JSON.stringify(all), secrets, mask)) : all;
}
