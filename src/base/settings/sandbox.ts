import { HOST_EXAMPLES, readHostPattern } from "../network/hosts.js";
import { flag, readList, type Setting, texts } from "./setting.js";

/** A list that each settings file adds to, so that a person's own entries do not replace the team's. It needs trust. */
export const additive = (setting: Setting<string[]>): Setting<string[]> => ({
  ...setting,
  merge: (current, wanted, trusted) => (trusted ? [...current, ...wanted] : current),
});

const networkFlag = flag(
  false,
  "true lets sandboxed programs reach everything, and false nothing. Without it, they reach package registries and hosts.",
);

export const NETWORK: Setting<boolean | undefined> = {
  ...networkFlag,
  default: undefined,
  merge: (current, wanted, trusted) => (trusted || !wanted ? wanted : current),
};

export const HOSTS = additive({
  ...texts("The hosts that sandboxed programs may reach, besides package registries."),
  expected: `a list of hosts, such as ${HOST_EXAMPLES}`,
  read: (raw) => readList(raw, (item) => (typeof item === "string" ? readHostPattern(item) : undefined)),
});
