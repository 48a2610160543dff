import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../../base/process/which.js";
import type { Action, Situation } from "../../policy/action.js";
import type { Footprint } from "../../policy/footprint.js";
import { NO_REQUEST } from "../../policy/sandbox/request.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import { traitsFor } from "../../policy/traits.js";
import type { HookEvent, HostCall } from "./event.js";
import { governsFromOutside, locationOf, type Places } from "./places.js";

export interface HostAction {
  action: Action;
  /** The absolute paths that the call would change. For a command, most are the folders that it runs in. */
  changes: string[];
  /** True if the call has to do only with ordinary paths outside the repository. */
  isElsewhere: boolean;
}

/** A `cd` to a plain path at the start of a line, and what parts it from the rest. */
const FIRST_CD = /^\s*cd +(?:([\w@%+=:,./~-]+)|"([^"$`\\]+)"|'([^']+)') *(?:\|\| *exit *\d* *)?(?:&&|;|\n)/;

/**
 * Takes the first `cd` off a line, if its folder exists. Policy reckons that any `cd` may fail, and so would take
 * `cd TASK; make` for a change to the folder that the line starts in.
 */
function afterFirstCd(line: string, cwd: string): { rest: string; folder: string } {
  const [start = "", bare, ...quoted] = FIRST_CD.exec(line) ?? [];
  const folder = locationOf(resolve(cwd, bare ? expandHome(bare) : quoted.join("")));
  return existsSync(`${folder}/`) ? { rest: line.slice(start.length), folder } : { rest: line, folder: cwd };
}

async function commandFootprint({ input }: HostCall, cwd: string, declaredReads: Situation["declaredReads"]) {
  const [{ analyseScript }, { changedBy }, { pathsOf }] = await Promise.all([
    import("../../policy/commands/analyse.js"),
    import("../../policy/commands/changed-places.js"),
    import("../../policy/command-files.js"),
  ]);
  const { command: line = "" } = input;
  const { rest, folder } = afterFirstCd(line, cwd);
  const { parts, opaque } = analyseScript(rest, await declaredReads());
  const changes = [...parts.flatMap((part) => pathsOf(part, changedBy(part), folder)), ...(opaque ? [folder] : [])];
  const folders = parts.flatMap((part) => pathsOf(part, [{ text: ".", glob: false }], folder).slice(0, 1));
  return {
    footprint: { command: { line, cwd } },
    changes: [...new Set(changes)],
    named: [...changes, ...folders.toReversed(), cwd],
  };
}

/** The same footprints as those of the built-in file tools, with absolute paths. */
async function fileFootprint({ tool, input }: HostCall, cwd: string) {
  const absolute = (path: string) => resolve(cwd, expandHome(path));
  const paths = [absolute(input.path ?? "")];
  let footprint: Footprint = { reads: paths };
  if (tool === "fs.write") footprint = { writes: paths, replaces: paths };
  if (tool === "fs.edit") footprint = { reads: paths, writes: paths };
  if (tool === "fs.patch") {
    // The host reads its patches more leniently than fs.patch does, so look only for the lines that name files.
    const headers = [
      ...(input.patch ?? "").matchAll(/^\s*\*\*\* *(Add File|Update File|Delete File|Move to): *(.*\S)/gim),
    ];
    const pathsOf = (some: typeof headers) => some.map(([, , path = ""]) => absolute(path));
    footprint = {
      reads: pathsOf(headers.filter(([, verb = ""]) => /^(update|delete)/i.test(verb))),
      writes: pathsOf(headers),
    };
  }
  const changes = footprint.writes ?? [];
  return { footprint, changes, named: [...changes, ...(footprint.reads ?? [])] };
}

/** Describes a host's call for policy, as its built-in twin would be. */
export async function actionOf(
  event: HookEvent,
  call: HostCall,
  places: Places,
  declaredReads: Situation["declaredReads"],
): Promise<HostAction> {
  const { tool, input } = call;
  const isCommand = tool === "shell.run";
  const cwd = locationOf(resolve(event.cwd, input.cwd ?? "."));
  const { footprint, changes, named } = await (isCommand
    ? commandFootprint(call, cwd, declaredReads)
    : fileFootprint(call, cwd));
  // A call that changes a task and the main checkout too is held to the stricter terms of the main checkout.
  let place = changes.map((path) => places.of(path)).find((changed) => changed && !changed.task);
  for (const path of named) place ??= places.of(path);
  const governed = changes.find((path) => governsFromOutside(path, places.of(path), event));
  const isSecret = () => named.some((path) => isSecretFile(path) || isSecretFile(locationOf(path)));
  const changesCheckout = changes.some((path) => places.of(path));
  // An unattended command gets its own task's sandbox, whatever it names. It is then no different from its twin.
  const isConfined = isCommand && event.runTask !== undefined;
  if (isConfined) place = places.at(event.repository.root);
  const { checkout, task } = place ?? places.at(places.own.at(-1)?.path ?? event.repository.root);
  const action: Action = {
    tool,
    effect: isCommand ? "execute" : tool === "fs.read" ? "read" : "write",
    traits: traitsFor({ acceptsMasks: true, checkout: changesCheckout ? "files" : "none" }, input),
    input,
    requested: NO_REQUEST,
    footprint: {
      ...footprint,
      ...(governed && !isConfined && { concern: `it changes ${governed}, which governs what agents may do` }),
    },
    checkout,
    task,
    runsInHost: !isConfined,
  };
  return { action, changes, isElsewhere: !isCommand && !place && !governed && !isSecret() };
}
