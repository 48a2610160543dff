import { expect, test } from "vitest";
import { createToolSearch } from "./tool-search.js";

const tools = [
  ["github.issue.create", "Open a new issue on GitHub.", "report bug"],
  ["sentry.search", "Search Sentry for problems in production.", "errors"],
  ["forge.createIssue", "Create an issue. A deadline is only a date."],
  ["forge.createTag", "Create a tag."],
  ["browser.errors", "List the page's errors."],
].map(([name = "", description = "", keywords = ""]) => ({ name, description, keywords, inputSchema: {} }));

test.each([
  ["open a bug report", "forge.createIssue"],
  ["report a bug", "forge.createIssue"],
  ["errors", "browser.errors"],
  ["open a bug report on GitHub", "github.issue.create"],
  ["github issue", "github.issue.create"],
  ["sentry errors", "sentry.search"],
  ["problems in production", "sentry.search"],
])("with GitHub and Sentry unavailable, %s finds %s", async (query, name) => {
  const isAvailable = async (tool: { name: string }) => !/^(github|sentry)/.test(tool.name);
  expect((await createToolSearch(tools)(query, { limit: 1, isAvailable }))[0]?.name).toBe(name);
});
