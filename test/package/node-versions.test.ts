import { delimiter, dirname } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { openapi, recordingServer } from "../support/api.js";
import { run } from "../support/command.js";
import { companyNetwork } from "../support/company-network.js";
import { installGlobally, pack } from "../support/install.js";
import { installed } from "../support/interop.js";
import { connect } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { atTerminal } from "../support/terminal.js";
import { CONFIG, unruly } from "../support/upstream.js";

const VERSION_TOOL = `import { defineTool, z } from "toolcrib";
export default defineTool({ name: "node.version", description: "Node's version.", effect: "read", input: z.object({}),
  run: (): { version: string } => ({ version: process.version }) });`;

let tarball: string;
beforeAll(async () => {
  tarball = await pack();
});

test.for(["22", "24", "26"])(
  "on Node %s, the packed file takes a task from its start to a person's merge",
  async (major, { skip }) => {
    const node = installed(`node${major}/node_modules/node/bin/node`, `the packed file on Node ${major}`) ?? skip();
    vi.stubEnv("PATH", dirname(node) + delimiter + process.env.PATH);
    const { bin, path } = await installGlobally(tarball);
    vi.stubEnv("PATH", path);
    vi.stubEnv("XDG_CONFIG_HOME", makeFolder({ "toolcrib/settings.toml": "[shell]\nlogin = false\n" }).root);
    const api = await recordingServer(() => ({ body: openapi({ "/a": { get: { operationId: "a" } } }) }));
    const { proxy, certificate } = await companyNetwork(api.url);
    const sources = [
      ...["builtin", "scripts", "project"].map((kind) => ({ kind })),
      { kind: "mcp", name: "other", ...unruly().entry },
      { kind: "openapi", name: "shop", spec: "https://service.invalid/api.json" },
    ];
    const { root, git, read } = makeRepository({
      "package.json": JSON.stringify({ scripts: { test: "node total.js" } }),
      "total.js": "process.exit(1);\n",
      ".toolcrib/tools/version.ts": VERSION_TOOL,
      [CONFIG]: JSON.stringify({ sources }),
    });
    const env = { ...proxy, ...certificate };
    /** Runs a command, which must print no warning, as Node does for what it has deprecated. */
    async function toolcrib(args, stdin = "") {
      const { code, stdout, stderr } = await run(bin, args, { cwd: root, env, stdin });
      expect([code, stderr], stdout).toEqual([0, expect.not.stringMatching(/Warning/)]);
      return stdout;
    }
    await toolcrib(["init", "--host", "claude"]);
    await atTerminal(root, ["trust"], { command: [bin], answers: [["[y/N]", "y"]] });
    await toolcrib(["manifest"]);
    git("add", "--all");
    git("commit", "--message=Wire");
    await toolcrib(["doctor"]);
    const push = { session_id: "one", cwd: root, tool_name: "Bash", tool_input: { command: "git push --force" } };
    expect(await toolcrib(["hook", "claude", "PreToolUse"], JSON.stringify(push))).toContain(
      '"permissionDecision":"ask"',
    );

    const { call, steering } = await connect(root, { command: [bin], env, protocol: "2026-07-28" });
    expect(await steering()).toContain("fs.read {");
    const { taskSession } = (await call("task.start", { title: "Mend the total" })).data;
    async function ok(tool, input = {}) {
      const { status, error, data } = await call(tool, input, { taskSession });
      expect({ tool, status, error }).toEqual({ tool, status: "ok" });
      return data;
    }
    expect((await ok("node.version")).version).toMatch(new RegExp(`^v${major}\\.`));
    expect((await ok("shop.a")).status).toBe(200);
    expect((await ok("other.echo", { message: "hi" })).text).toBe("hi");
    expect((await ok("code.run", { code: "return 1 + 1" })).result).toBe(2);
    expect((await call("verify", {}, { taskSession })).error.code).toBe("COMMAND_FAILED");
    await ok("fs.edit", { path: "total.js", old: "1", new: "0" });
    await ok("shell.run", { command: "rm total.js" });
    await toolcrib(["undo", "--task", taskSession]);
    expect((await ok("fs.search", { pattern: "exit", glob: "*.js" })).text).toBe("total.js:1:process.exit(0);");
    await ok("shell.run", { command: "git commit -am 'Mend the total'" });
    await ok("verify");
    const { approvalId } = (await call("task.merge", {}, { taskSession })).data;
    const approved = await atTerminal(root, ["approve", approvalId], { command: [bin], answers: [["[y/N]", "y"]] });
    expect(approved.output).not.toContain("Warning");
    await ok("task.merge");
    await ok("task.finish");
    expect(read("total.js")).toBe("process.exit(0);\n");
  },
);
