import { expect, test } from "vitest";
import { inUsualWords } from "./jargon.js";
import { createRanker } from "./ranker.js";

test.each([
  ["Open a bug report", "create issue"],
  ["report a new bug", "create new issue"],
  ["raise a PR in this repo", "create pull request in this repository"],
  ["list my org's MRs and tickets", "list my organization's pull request and issue"],
])("%s means: %s", (query, usual) => {
  expect(inUsualWords(query)).toBe(usual);
});

test.each(["open a file", "report on the press", "write to Mrs Smith", "fetch example.org"])(
  "%s has no jargon",
  (query) => {
    expect(inUsualWords(query)).toBe(query);
  },
);

test("jargon finds the usual word, and still finds itself", () => {
  const ranker = createRanker(
    ["issue.list", "issue.create", "ticket.list", "file.read"].map((title) => ({ title, text: "" })),
  );
  expect(ranker.search("open a bug report", { limit: 1 })).toEqual([1]);
  expect(ranker.search("file a ticket", { limit: 1 })).toEqual([1]);
  expect(ranker.search("list tickets", { limit: 2 })).toEqual([2, 0]);
});
