import { randomBytes } from "node:crypto";

/** 256 random bits, so an unsalted hash is enough to store. The prefix lets masking and secret scanners know one. */
export const newToken = (): string => `tcrib_${randomBytes(32).toString("hex")}`;

export const isToken = (text: string): boolean => /^tcrib_[0-9a-f]{64}$/.test(text);
