import type { Redirection } from "unbash";
import { type Analysis, addDoubt } from "./analysis.js";
import type { CommandPart } from "./command.js";
import { showsEnvironment, toOperands } from "./simple-command.js";
import { isComputed, readWord } from "./word.js";

/** Records a redirection on the parts that it applies to. */
export function addRedirection(analysis: Analysis, redirection: Redirection, parts: CommandPart[]): void {
  analysis.budget -= parts.length;
  if (redirection.descriptor?.type === "FileDescriptorVariable") addDoubt(analysis, "sets a variable");
  if (redirection.type === "HereDoc") {
    if (redirection.body.parts?.some(isComputed)) markComputed(parts);
    return;
  }
  if (!redirection.target) return;
  const target = readWord(redirection.target);
  if (target.computed) markComputed(parts);
  if (redirection.type === "HereString" || target.text === "/dev/null") return;
  if (redirection.operator.endsWith("&") && /^(\d+-?|-)$/.test(target.text)) return;

  if (/^\/dev\/(tcp|udp)\//.test(target.text)) addDoubt(analysis, "opens a network connection");
  if (redirection.operator.startsWith("<")) {
    // A brace range with one item, as in `/dev/tc{p..p}`, expands to one word, so a glob can spell /dev/tcp too.
    if (target.computed || target.glob) addDoubt(analysis, "redirects from a file that cannot be known");
    if (showsEnvironment(target)) addDoubt(analysis, "reads the environment");
    for (const part of parts) part.operands.push(...toOperands([target]));
  }
  if (redirection.operator.includes(">")) {
    addDoubt(analysis, "redirects into a file");
    for (const part of parts) {
      part.writes.push(...toOperands([target]));
      downgradeRead(part);
    }
  }
}

function markComputed(parts: CommandPart[]): void {
  for (const part of parts) {
    part.plain = false;
    downgradeRead(part);
  }
}

/** Changes a read into an `execute`. If it needed the network, it then has to run outside the sandbox. */
function downgradeRead(part: CommandPart): void {
  if (part.effect !== "read") return;
  part.effect = "execute";
  if (part.network) part.outside = true;
  delete part.network;
}
