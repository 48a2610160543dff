import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { readSmallText } from "../../base/formats/small-text.js";

const FILE = "init.json";

/**
 * Records what `init --remove` cannot tell from the files alone, such as whether an empty `"hooks": {}` was there
 * before `init`. The receipt is not committed. In a teammate's clone, removal deletes every container it empties.
 */
export class Receipt {
  readonly #facts: Set<string>;
  #changed = false;

  constructor(private readonly stateFolder: string) {
    const stored = tryParseJson(readSmallText(stateFolder, FILE, []) ?? "");
    this.#facts = new Set(isObject(stored) && Array.isArray(stored.facts) ? stored.facts.map(String) : []);
  }

  has(...fact: unknown[]): boolean {
    return this.#facts.has(JSON.stringify(fact));
  }

  /** Records whether a fact is true. A fact is a list of JSON values, such as `"existed", path`. */
  set(holds: boolean, ...fact: unknown[]): void {
    this.#changed ||= holds !== this.has(...fact);
    if (holds) this.#facts.add(JSON.stringify(fact));
    else this.#facts.delete(JSON.stringify(fact));
  }

  save(): void {
    if (this.#changed) writeAtomically(join(this.stateFolder, FILE), JSON.stringify({ facts: [...this.#facts] }));
  }
}
