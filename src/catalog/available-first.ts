/** The share of its score that an unavailable tool keeps. It still comes first if it fits much better than the rest. */
const UNAVAILABLE_SHARE = 0.7;

export interface Scored<Tool> {
  tool: Tool;
  score: number;
}

/**
 * Picks the best `limit` tools of a ranking, with a lower score for those that are unavailable. Finding that out can
 * start a program, so it asks only about the tools that may still get a place.
 */
export async function availableFirst<Tool>(
  ranked: Scored<Tool>[],
  limit: number,
  isAvailable: (tool: Tool) => Promise<boolean>,
): Promise<Tool[]> {
  const adjust = async ({ tool, score }: Scored<Tool>) => ({
    tool,
    score: (await isAvailable(tool)) ? score : score * UNAVAILABLE_SHARE,
  });
  let chosen: Scored<Tool>[] = [];
  for (let start = 0; start < ranked.length; start += limit) {
    const toBeat = chosen[limit - 1]?.score ?? -Infinity;
    const next = ranked.slice(start, start + limit).filter(({ score }) => score > toBeat);
    if (next.length === 0) break;
    chosen = [...chosen, ...(await Promise.all(next.map(adjust)))].sort((a, b) => b.score - a.score).slice(0, limit);
  }
  return chosen.map(({ tool }) => tool);
}
