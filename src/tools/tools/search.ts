import * as z from "zod";
import { readSkills } from "../../catalog/skills.js";
import { defineTool } from "../define.js";
import { searchModelOf } from "../search-model.js";
import type { CheckoutContext } from "../tool-context.js";
import { findTools, lacksOnce } from "./find-tools.js";
import { categoriesOf, inCategory, summarize } from "./summary.js";

const MAX_SKILLS = 2;
/** Reading the skill files takes longer than a search, so searches within this time share one index. */
const SKILLS_CACHE_MS = 1000;

let indexed: Awaited<ReturnType<typeof indexSkills>> | undefined;

async function indexSkills(mainCheckout: string) {
  const skills = readSkills(mainCheckout).map(({ name, description }) => ({ name, description }));
  const { createRanker } = await import("../../catalog/search/ranker.js");
  const ranker = createRanker(skills.map(({ name, description }) => ({ title: name, text: description })));
  return { mainCheckout, readAt: performance.now(), skills, ranker };
}

/** Finds the skills that match a query. For a "how do I" question, a skill may be a better answer than a tool. */
async function skillsFor(query: string, context: CheckoutContext) {
  const { mainCheckout } = context;
  if (indexed?.mainCheckout !== mainCheckout || performance.now() - indexed.readAt > SKILLS_CACHE_MS)
    indexed = await indexSkills(mainCheckout);
  const { ranker, skills } = indexed;
  const cosines = await searchModelOf(context).compare("skills", ranker.passages, query);
  return ranker.search(query, { limit: MAX_SKILLS, cosines }).flatMap((index) => skills[index] ?? []);
}

export default defineTool({
  name: "tools.search",
  description: "Find tools by what you want to do.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({
    query: z.string().max(2000),
    limit: z.int().min(1).max(50).default(5),
    category: z.string().optional(),
    readOnly: z.boolean().optional().describe("Only tools that change nothing."),
  }),
  example: { query: "undo a delete" },
  keywords: "discover which capability available is there",
  async run({ query, limit, category, readOnly }, context) {
    const catalog = await context.catalog.current();
    const wanted = inCategory(catalog, category);
    const lacks = lacksOnce(context);
    const found = await findTools(context, catalog, query, {
      limit,
      lacks,
      accept: (tool) => wanted(tool) && (!readOnly || tool.effect === "read"),
    });
    const skills = category || readOnly ? [] : await skillsFor(query, context);
    const unlisted = catalog.servers.filter(({ enabled, listed }) => enabled && !listed);
    return {
      ...(unlisted.length > 0 && {
        unlistedServers: unlisted.map(
          ({ name, failure }) =>
            `${name}: ${failure?.message ?? (catalog.trusted ? "starting; search again in a moment" : "off until the repository is trusted")}`,
        ),
      }),
      tools: await Promise.all(found.map((tool) => summarize(tool, { lacks }))),
      ...(skills.length > 0 && { skills }),
      ...(found.length === 0 && {
        message: "No tool fits. Try other words, or browse a category with tools.list.",
        categories: categoriesOf(catalog),
      }),
    };
  },
});
