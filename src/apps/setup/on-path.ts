import { delimiter, dirname } from "node:path";
import { packagePath } from "../../base/package.js";
import { which } from "../../base/process/which.js";

/** Finds the `toolcrib` that a host would start. Skips node_modules/.bin, which is on PATH only in npm scripts. */
export function toolcribOnPath(cwd: string): string | undefined {
  const PATH = process.env.PATH?.split(delimiter)
    .filter((folder) => !/node_modules[\\/]\.bin$/.test(folder))
    .join(delimiter);
  return which("toolcrib", { cwd, env: { ...process.env, PATH } });
}

export function howToPutOnPath(): string {
  const started = process.argv[1] ?? "";
  if (/[\\/]bin[\\/]toolcrib$/.test(started)) return `Add ${dirname(started)} to PATH in your shell's profile.`;
  return `Run npm install -g "${packagePath()}", and make sure that the bin folder under \`npm prefix -g\` is on PATH.`;
}
