import { expect, onTestFinished } from "vitest";
import { openWorkspace } from "../../dist/library/index.js";
import { locateRepository } from "../../src/base/git/repository.js";
import { setTrust } from "../../src/policy/trust.js";
import { makeRepository } from "./repository.js";

/** Opens a workspace in `cwd` with the built library, until the test ends. */
export async function open(cwd) {
  const workspace = await openWorkspace({ cwd });
  onTestFinished(() => workspace.close());
  const call = (tool, input = undefined, settings = {}) => workspace.call({ tool, input, ...settings });
  return {
    workspace,
    call,
    /** Makes a call, expects it to succeed, and returns its data. */
    async ok(tool, input = undefined, settings = {}) {
      const envelope = await call(tool, input, settings);
      expect(envelope.error).toBeUndefined();
      expect(envelope.status).toBe("ok");
      return envelope.data;
    },
    /** Makes a call, expects it to fail with `code`, and returns the error. */
    async fails(code, tool, input = undefined, settings = {}) {
      const { error } = await call(tool, input, settings);
      expect(error).toMatchObject({ code, next: expect.stringMatching(/\w/) });
      return error;
    },
  };
}

export async function openRepository(files = {}) {
  const repository = makeRepository(files);
  return { ...repository, ...(await open(repository.root)) };
}

export async function openTrusted(files = {}) {
  const repository = await openRepository(files);
  setTrust(locateRepository(repository.root), true);
  return repository;
}
