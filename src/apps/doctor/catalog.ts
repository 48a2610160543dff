import type { Repository } from "../../base/git/repository.js";
import { readSettings } from "../../base/settings/settings.js";
import { clip, plural } from "../../base/text.js";
import { createAvailability } from "../../catalog/availability.js";
import { rulesFor } from "../../policy/ruling.js";
import { Sandbox } from "../../policy/sandbox/sandbox.js";
import { LiveCatalog } from "../../sources/live-catalog.js";
import { type Finding, fine, forPeople, fromProblem, warning } from "./finding.js";

export async function checkCatalog(repository: Repository): Promise<Finding[]> {
  const { tools, core, problems, trusted } = await new LiveCatalog(repository, { afresh: true }).current();
  const findings = [
    fine("catalog", `It has ${plural(tools.length, "tool")}, ${core.length} of them core.`),
    ...problems.map(fromProblem),
  ];
  const { settings } = await readSettings(repository.main, trusted);
  const matched = new Set(tools.flatMap(({ name }) => rulesFor(name, settings)));
  for (const { tool } of settings.policy.rules.filter((rule) => !matched.has(rule)))
    findings.push(
      warning("policy", `The rule for "${tool}" matches no tool.`, 'Name a tool, or a family as in "shell.*".'),
    );
  // A CLI that this machine lacks is no fault; the list of those found says so.
  const own = tools.filter(({ binding }) => !["builtin", "cli", "mcp"].includes(binding.kind));
  if (!trusted && own.length > 0) {
    return [
      ...findings,
      warning(
        "trust",
        "This repository is not trusted, so its own tools are held back.",
        "Look it over, then run toolcrib trust.",
      ),
    ];
  }
  const sandbox = new Sandbox(repository);
  const availability = createAvailability(sandbox.inspection);
  const byLack = new Map<string, { names: string[]; next: string }>();
  for (const tool of own) {
    const lack = await availability(tool, { root: repository.root, trusted: () => trusted });
    if (lack)
      byLack.set(lack.message, {
        names: [...(byLack.get(lack.message)?.names.slice(0, 50) ?? []), tool.name],
        next: lack.next,
      });
  }
  sandbox.close();
  return [
    ...findings,
    ...[...byLack].map(([why, { names, next }]) =>
      warning(clip(names.join(", "), 120), `Unavailable: ${why}.`, forPeople(next)),
    ),
  ];
}
