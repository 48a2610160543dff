/** What a call can do, from the least to the most severe. */
export const EFFECTS = ["read", "write", "execute", "publish", "destructive"] as const;

export type Effect = (typeof EFFECTS)[number];

export const mostSevere = (effects: Effect[]): Effect =>
  EFFECTS.findLast((effect) => effects.includes(effect)) ?? "read";
