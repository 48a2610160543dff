import { join } from "node:path";
import { namesIn } from "../base/files/paths.js";
import { type Problem, readSmallText } from "../base/formats/small-text.js";
import { parseYaml } from "../base/formats/yaml-file.js";
import { packagePath } from "../base/package.js";
import { byCodePoint } from "../base/text.js";

/**
 * If two skills have the same name, the one in the earlier folder wins. Both folders win over toolcrib's own skills.
 */
const FOLDERS = [".agents/skills", ".claude/skills"];

export interface Skill {
  name: string;
  description: string;
  /** The whole content of SKILL.md. */
  text: string;
  /** The folder with the skill's other files, relative to the repository's root. Absent for toolcrib's own skills. */
  folder?: string;
}

/**
 * Reads one key of the front matter. People write `description: Use when: tests fail`, which is not valid YAML, so each
 * key is read separately, and is parsed as YAML only if its value is quoted or a block.
 */
function frontMatterValue(text: string, key: string): string {
  const front = /^\s*---[ \t]*\n(.*?)\n---[ \t]*(\n|$)/s.exec(text)?.[1] ?? "";
  const written = new RegExp(`^${key}[ \\t]*:(.*(?:\\n(?:[ \\t].*|(?=\\n)))*)`, "im").exec(front)?.[1]?.trim() ?? "";
  const parsed = /^["'|>]/.test(written) ? parseYaml("", `value: ${written}`) : undefined;
  const value = Array.isArray(parsed) && parsed[0]?.kind === "map" ? parsed[0].pairs[0]?.value : undefined;
  return (value?.kind === "scalar" ? value.text : written).replace(/[\s\0]+/g, " ").trim();
}

const sortedNamesIn = (folder: string) => namesIn(folder).sort(byCodePoint);

function skillsIn(root: string, parent: string, shipped: boolean, problems: Problem[]): Skill[] {
  return sortedNamesIn(join(root, parent)).flatMap((entry) => {
    const folder = `${parent}/${entry}`;
    const file = sortedNamesIn(join(root, folder)).find((name) => name.toLowerCase() === "skill.md");
    const text = file && readSmallText(root, `${folder}/${file}`, problems, { confined: !shipped });
    if (text === undefined) return [];
    const description = frontMatterValue(text, "description");
    if (!description)
      problems.push({
        file: `${folder}/${file}`,
        line: 1,
        message: "It has no description.",
        fix: "Add one between --- lines at its top, so that agents know when to use it.",
        severity: "warning",
      });
    return [{ name: frontMatterValue(text, "name") || entry, description, text, ...(!shipped && { folder }) }];
  });
}

export function readSkills(mainCheckout: string, problems: Problem[] = []): Skill[] {
  const all = [
    ...FOLDERS.flatMap((folder) => skillsIn(mainCheckout, folder, false, problems)),
    ...skillsIn(packagePath(), "skills", true, problems),
  ];
  return all.filter(({ name }, index) => all.findIndex((skill) => skill.name === name) === index);
}
