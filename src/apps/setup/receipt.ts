import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { readTypedFile } from "../../base/formats/typed-file.js";

const FILE = "init.json";

/**
 * What `--remove` cannot tell from the files alone, such as whether an empty `"hooks": {}` was the user's.
 * It is one person's, so a teammate has none, and removal then takes out whatever it leaves empty.
 */
export class Receipt {
  readonly #facts: Set<string>;
  #changed = false;

  constructor(private readonly stateFolder: string) {
    const stored = tryParseJson(readTypedFile(stateFolder, FILE, []) ?? "");
    this.#facts = new Set(isObject(stored) && Array.isArray(stored.facts) ? stored.facts.map(String) : []);
  }

  has(...fact: unknown[]): boolean {
    return this.#facts.has(JSON.stringify(fact));
  }

  set(holds: boolean, ...fact: unknown[]): void {
    this.#changed ||= holds !== this.has(...fact);
    if (holds) this.#facts.add(JSON.stringify(fact));
    else this.#facts.delete(JSON.stringify(fact));
  }

  save(): void {
    if (this.#changed) writeAtomically(join(this.stateFolder, FILE), JSON.stringify({ facts: [...this.#facts] }));
  }
}
