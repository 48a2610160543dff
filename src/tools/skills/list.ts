import * as z from "zod";
import { readSkills } from "../../catalog/skills.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "skills.list",
  description: "List the skills, with when to use each.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({}),
  example: {},
  keywords: "workflows playbooks guides available",
  run: (_input, { mainCheckout }) => ({
    skills: readSkills(mainCheckout).map(({ name, description }) => ({ name, description })),
  }),
});
