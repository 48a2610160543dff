import { maskSecrets } from "./secrets.js";

/** The secret values that one call or one request knows of, and must keep out of its result and its trace. */
export class SecretValues {
  /**
   * Sorted longest first. If one secret is a prefix of another, masking it first would leave the other's end visible.
   */
  values: string[] = [];

  readonly add = (secrets: string[]): void => {
    if (secrets.every((secret) => this.values.includes(secret))) return;
    this.values = [...new Set([...secrets, ...this.values])].sort((a, b) => b.length - a.length);
  };

  readonly mask = (text: string): string => maskSecrets(text, this.values);
}
