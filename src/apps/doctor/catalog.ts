import type { Repository } from "../../base/git/repository.js";
import { readSettings } from "../../base/settings/settings.js";
import { clip, plural } from "../../base/text.js";
import { ruleMatchesTool } from "../../policy/matching-rules.js";
import { openPortal } from "../../portal/portal.js";
import { LiveCatalog } from "../../sources/live-catalog.js";
import { runnerOf } from "../../sources/sources.js";
import { type Finding, forPeople, fromProblem, ok, warning } from "./finding.js";
import { checkSearch } from "./search.js";

export async function checkCatalog(repository: Repository): Promise<Finding[]> {
  const { tools, core, problems, trusted } = await new LiveCatalog(repository, { ignoreCache: true }).current();
  const findings = [
    ok("catalog", `It has ${plural(tools.length, "tool")}, ${core.length} of them core.`),
    ...problems.map(fromProblem),
    ...(await checkSearch(tools)),
  ];
  const { settings } = await readSettings(repository.main, trusted);
  for (const { tool } of settings.policy.rules.filter((rule) => !tools.some(({ name }) => ruleMatchesTool(rule, name))))
    findings.push(
      warning("policy", `The rule for "${tool}" matches no tool.`, 'Name a tool, or a family as in "shell.*".'),
    );
  // Check only the repository's own tools. A missing CLI is not a problem, and the "CLIs" finding already lists it.
  const own = tools.filter((tool) => runnerOf(tool).listedAs || runnerOf(tool).isCheckedByDoctor);
  if (!trusted && own.length > 0) {
    const message = "This repository is not trusted, so its own tools are held back.";
    return [...findings, warning("trust", message, "Look it over, then run toolcrib trust.")];
  }
  const portal = openPortal(repository.root);
  const { lacks } = await portal.context();
  const byReason = new Map<string, { names: string[]; next: string }>();
  for (const tool of own) {
    const lack = await lacks(tool);
    if (!lack) continue;
    const names = byReason.get(lack.message)?.names ?? [];
    names.push(tool.name);
    byReason.set(lack.message, { names, next: lack.next });
  }
  await portal.close();
  for (const [why, { names, next }] of byReason)
    findings.push(warning(clip(names.join(", "), 120), `Unavailable: ${why}.`, forPeople(next)));
  return findings;
}
