import { maskSecrets } from "./secrets.js";

/** The secret values that one call or one request knows of, and must keep out of its result and its trace. */
export class SecretValues {
  /** Longest first: masking a secret that is the start of a longer one would leave the rest of that one showing. */
  values: string[] = [];

  readonly add = (secrets: string[]): void => {
    if (secrets.every((secret) => this.values.includes(secret))) return;
    this.values = [...new Set([...secrets, ...this.values])].sort((a, b) => b.length - a.length);
  };

  readonly mask = (text: string): string => maskSecrets(text, this.values);
}
