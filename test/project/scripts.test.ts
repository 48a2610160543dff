import { build } from "esbuild";
import { expect, test } from "vitest";
import { PROJECT } from "../support/command.js";

// Most of these are not run by any test, and the type check does not read them.
test("the scripts and the benchmarks import only what is exported", async () => {
  const { errors } = await build({
    absWorkingDir: PROJECT,
    entryPoints: ["scripts/*.mjs", "bench/**/*.mjs"],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    outdir: "unwritten",
    write: false,
    logLevel: "silent",
  }).catch((failure) => failure);
  expect(errors.map(({ location, text }) => `${location?.file}: ${text}`)).toEqual([]);
});
