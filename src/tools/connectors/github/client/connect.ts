import { unavailable } from "../../../../base/errors.js";
import { gitIn } from "../../../../base/git/git.js";
import type { CheckoutContext, Resource } from "../../../tool-context.js";
import type { Service } from "../../http/service.js";
import { type Access, findAccess, type GitHubSettings } from "./access.js";

/** Finding the token and repository runs git and gh, and one tool search asks many times, so the result is cached. */
const ACCESS_LIFETIME_MS = 10_000;

interface AccessCache extends Resource {
  last?: { key: string; until: number; access: Promise<Access> };
}

export function cachedAccess(settings: GitHubSettings, { resource, mainCheckout }: CheckoutContext): Promise<Access> {
  const cache = resource<AccessCache>("github", () => ({}));
  const key = JSON.stringify(settings);
  if (cache.last?.key === key && Date.now() < cache.last.until) return cache.last.access;
  const last = { key, until: Date.now() + ACCESS_LIFETIME_MS, access: findAccess(settings, gitIn(mainCheckout)) };
  cache.last = last;
  // Do not cache a failure or a missing token or repository, so that a new login takes effect at once.
  const forget = () => (last.until = 0);
  last.access.then(({ token, repository }) => {
    if (!token || !repository) forget();
  }, forget);
  return last.access;
}

export async function connectToGitHub(settings: GitHubSettings, context: CheckoutContext): Promise<Service> {
  const { host, root, token, login } = await cachedAccess(settings, context);
  if (!token) throw unavailable(`there is no token for ${host}`, login);
  context.hide([token]);
  const headers = { authorization: `token ${token}`, "x-github-api-version": "2022-11-28" };
  return { name: "GitHub", root, headers, login, signal: context.signal };
}
