/** What a call can do, from the mildest to the gravest. */
export const EFFECTS = ["read", "write", "execute", "publish", "destructive"] as const;

export type Effect = (typeof EFFECTS)[number];

export const mostSevere = (effects: Effect[]): Effect =>
  EFFECTS.findLast((effect) => effects.includes(effect)) ?? "read";
