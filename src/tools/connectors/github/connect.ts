import { unavailable } from "../../../base/errors.js";
import { gitIn } from "../../../base/git/git.js";
import type { BuiltinContext, Resident } from "../../context.js";
import type { Service } from "../http/service.js";
import { type Access, findAccess } from "./client/access.js";

/** Finding the way in runs git and gh, and one search asks about many tools. */
const ACCESS_LIFETIME_MS = 10_000;

interface Remembered extends Resident {
  last?: { key: string; until: number; access: Promise<Access> };
}

export function accessOf({ resident, settings, mainCheckout }: BuiltinContext): Promise<Access> {
  const kept = resident<Remembered>("github", () => ({}));
  const key = JSON.stringify(settings.github);
  if (kept.last?.key === key && Date.now() < kept.last.until) return kept.last.access;
  const last = { key, until: Date.now() + ACCESS_LIFETIME_MS, access: findAccess(settings, gitIn(mainCheckout)) };
  kept.last = last;
  // A login must count at once.
  const forget = () => (last.until = 0);
  last.access.then(({ token, repository }) => (token && repository) || forget(), forget);
  return last.access;
}

export async function serviceOf(context: BuiltinContext): Promise<Service> {
  const { host, root, token, login } = await accessOf(context);
  if (!token) throw unavailable(`there is no token for ${host}`, login);
  context.hide([token]);
  const headers = { authorization: `token ${token}`, "x-github-api-version": "2022-11-28" };
  return { name: "GitHub", root, headers, login, signal: context.signal };
}
