import { expect, test } from "vitest";
import { FREE_SPACE } from "../errors.js";
import { knownGitFailure } from "./git.js";

const nextAfter = (text) => knownGitFailure({ stderr: { text } })?.next;

test.each(["No space left on device", "Disk quota exceeded", "Disc quota exceeded", "Quota exceeded"])(
  "git's report of a full disk is known, and a hook's own words are not taken for it: %s",
  (words) => {
    expect(nextAfter(`fatal: unable to write loose object file: ${words}\n`)).toBe(FREE_SPACE);
    expect(nextAfter(`lint: ${words}\n`)).toBeUndefined();
  },
);
