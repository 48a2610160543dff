/** `script` builds the file of a YAML tool, and `moduleTool` the file of a TypeScript tool, as `{ path: content }`. */
export const script = (name, rest) => ({
  [`.toolcrib/tools/${name}.yaml`]: `name: ${name}\ndescription: A script.\n${rest}\n`,
});

export const moduleTool = (name, run, { before = "", fields = 'effect: "read", input: z.object({})' } = {}) => ({
  [`.toolcrib/tools/${name}.ts`]: `import { defineTool, ToolError, z } from "toolcrib";\n${before}
export default defineTool({
  name: "${name}",
  description: "A module.",
  ${fields},
  async run(input: any, context) { ${run} },
});\n`,
});
