import { defineConfig } from "vitest/config";

const project = (name, include, test = {}) => ({
  test: {
    name,
    include,
    setupFiles: ["test/support/setup.ts"],
    unstubEnvs: true,
    // These limits only end a test that hangs, so they leave room for a busy machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 25 } },
    // The built package is loaded by Node itself, as a user's program loads it.
    server: { deps: { external: [/\/dist\/library\//] } },
    ...test,
  },
});

export default defineConfig({
  test: {
    // Much of the suite waits for other processes.
    maxWorkers: 4,
    reporters: ["default", "./test/support/skipped-reporter.mjs"],
    projects: [
      project("suite", ["src/**/*.test.ts", "test/**/*.test.ts"], {
        exclude: ["test/{long,sandbox,tool-hooks,supervision,package,interop,hosts}/**"],
      }),
      project("long", ["test/{long,sandbox,tool-hooks,supervision}/*.test.ts"]),
      project("package", ["test/package/*.test.ts"], { testTimeout: 600_000, hookTimeout: 600_000 }),
      project("interop", ["test/interop/*.test.ts"], { testTimeout: 360_000 }),
      project("hosts", ["test/hosts/*.test.ts"], { testTimeout: 300_000, hookTimeout: 900_000 }),
    ],
  },
});
