import { lazy } from "../base/waiting.js";

/** The share of its score that an unavailable tool keeps. It still comes first if it fits much better than the rest. */
const UNAVAILABLE_SHARE = 0.7;
/** The share if the query names the tool's service. A tool of another service is then seldom what is wanted. */
const NAMED_SHARE = 0.95;
const JUST_BELOW = 0.999;

export interface Scored<Tool> {
  tool: Tool;
  score: number;
}

interface Checks<Tool> {
  isAvailable(tool: Tool): Promise<boolean>;
  /** Whether the query names the tool's service, as "sentry errors" does for `sentry.search`. */
  isNamed(tool: Tool): boolean;
  /** Whether the tool has every word of the query. No other tool fits much better then, whatever its score. */
  fitsFully(tool: Tool): boolean;
}

/**
 * Picks the best `limit` tools of a ranking. An unavailable tool gets a lower score, and stays below the best available
 * tool that fits fully. Finding out what is available can start a program, so it asks about as few tools as it can.
 */
export async function availableFirst<Tool>(
  ranked: Scored<Tool>[],
  limit: number,
  { isAvailable, isNamed, fitsFully }: Checks<Tool>,
): Promise<Tool[]> {
  const ceiling = lazy(async () => {
    for (const { tool, score } of ranked) if (fitsFully(tool) && (await isAvailable(tool))) return score * JUST_BELOW;
    return Infinity;
  });
  async function adjust({ tool, score }: Scored<Tool>): Promise<Scored<Tool>> {
    if (await isAvailable(tool)) return { tool, score };
    return { tool, score: Math.min(score * (isNamed(tool) ? NAMED_SHARE : UNAVAILABLE_SHARE), await ceiling()) };
  }
  let chosen: Scored<Tool>[] = [];
  for (let start = 0; start < ranked.length; start += limit) {
    const toBeat = chosen[limit - 1]?.score ?? -Infinity;
    const next = ranked.slice(start, start + limit).filter(({ score }) => score > toBeat);
    if (next.length === 0) break;
    chosen = [...chosen, ...(await Promise.all(next.map(adjust)))].sort((a, b) => b.score - a.score).slice(0, limit);
  }
  return chosen.map(({ tool }) => tool);
}
