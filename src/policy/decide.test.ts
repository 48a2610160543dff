import { expect, test } from "vitest";
import { makeFolder } from "../../test/support/repository.js";
import { readSettings } from "../base/settings/settings.js";
import { decide, refusalOf } from "./decide.js";
import { traitsFor } from "./traits.js";

/** Decides an action that went through JSON, with no portal, store or call. */
async function verdictOn(settings, { traits = {}, ...fields }) {
  const { root } = makeFolder({ "ai-workspace.toml": settings });
  const checkout = { root, gitDirs: [], stateFolder: "" };
  const action = {
    tool: "any.tool",
    effect: "write",
    input: {},
    requested: { hosts: [] },
    footprint: {},
    checkout,
    task: null,
    ...fields,
  };
  return decide(JSON.parse(JSON.stringify({ ...action, traits: traitsFor(traits, {}) })), {
    ...(await readSettings(root, true)),
    mainCheckout: root,
    signal: new AbortController().signal,
    secrets: [],
    trusted: () => true,
    sandbox: async () => ({ on: false, why: "this is a test", fix: "do nothing" }),
    governing: async () => [],
    declaredReads: async () => new Map(),
    grants: () => [],
  });
}

const MASKED = { text: "[masked by ".concat("toolcrib]") };

test.each([
  ["[tasks]\nrequired = true", {}, { checkout: "none" }, "TASK_SESSION_REQUIRED"],
  ["[policy]\nwirte = 1", {}, { stopsWork: true }, "CONFIG_ERROR"],
  ["", MASKED, { acceptsMasks: true }, "VALIDATION_ERROR"],
])("a tool is refused under %j with the input %j, unless it declares %j", async (settings, input, traits, code) => {
  expect(refusalOf(await verdictOn(settings, { input })).code).toBe(code);
  expect((await verdictOn(settings, { input, traits })).decision).toBe("allow");
});

test("a verdict is plain data, also where the sandbox is required and missing", async () => {
  const footprint = { command: { line: "touch a", cwd: "/" } };
  const verdict = await verdictOn('[sandbox]\nmode = "required"', { footprint });
  expect(refusalOf(JSON.parse(JSON.stringify(verdict)))).toMatchObject({
    code: "UNAVAILABLE",
    next: "Ask the user to do nothing.",
  });
});

test.each([`git commit --message="a b"`, "git commit '--message=a b' *"])(
  "the rule %s has a shell's words",
  async (command) => {
    const settings = `[policy]\nexecute = "allow"\n[[policy.rules]]\ncommand = ${JSON.stringify(command)}\ndecision = "deny"`;
    const decisionOn = async (line) =>
      (await verdictOn(settings, { footprint: { command: { line, cwd: "/" } } })).decision;
    expect(await decisionOn("git commit '--message=a b'")).toBe("deny");
    expect(await decisionOn("git commit --amend")).toBe("allow");
  },
);
