import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { didYouMean, normalizeName } from "../../base/nearest.js";
import { clip } from "../../base/text.js";
import { readSkills } from "../../catalog/skills.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "skills.get",
  description: "Read a skill: the steps of a workflow.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ name: z.string().min(1) }),
  example: { name: "task-lifecycle" },
  keywords: "playbook guide procedure instructions",
  run({ name }, { mainCheckout }) {
    const skills = readSkills(mainCheckout);
    const skill =
      skills.find((candidate) => candidate.name === name) ??
      skills.find((candidate) => normalizeName(candidate.name) === normalizeName(name));
    if (skill) return { name: skill.name, folder: skill.folder, text: skill.text };
    const names = skills.map((candidate) => candidate.name);
    const message = `There is no skill "${clip(name, 100)}".${didYouMean(name, names)}`;
    throw new ToolError("NOT_FOUND", message, { next: "See skills.list." });
  },
});
