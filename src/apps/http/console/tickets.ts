import { randomHex } from "../../../base/hash.js";

const LIFETIME_MS = 60_000;

/**
 * An iframe cannot send an Authorization header, so its URL carries a ticket instead. A ticket allows loading one
 * artifact for one minute.
 */
export class Tickets {
  readonly #issued = new Map<string, { artifactId: string; expiresAt: number }>();

  issue(artifactId: string): string {
    for (const [ticket, { expiresAt }] of this.#issued) if (expiresAt < Date.now()) this.#issued.delete(ticket);
    const ticket = randomHex();
    this.#issued.set(ticket, { artifactId, expiresAt: Date.now() + LIFETIME_MS });
    return ticket;
  }

  artifactOf(ticket: string): string | undefined {
    const issued = this.#issued.get(ticket);
    return issued && issued.expiresAt >= Date.now() ? issued.artifactId : undefined;
  }
}
