import { randomBytes } from "node:crypto";

/**
 * Creates a token. It has 256 random bits, so storing an unsalted hash is safe. The prefix lets masking and secret
 * scanners recognise it.
 */
export const newToken = (): string => `tcrib_${randomBytes(32).toString("hex")}`;

export const isToken = (text: string): boolean => /^tcrib_[0-9a-f]{64}$/.test(text);
