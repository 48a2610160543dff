import { locateRepository } from "../../../base/git/repository.js";
import { runChecks } from "../../doctor/doctor.js";
import { EXIT, print, printJson } from "../output.js";
import { offerToTrySandbox, trySandbox } from "./try-sandbox.js";

export async function doctor(cwd: string, { json, try: tries }: { json?: boolean; try?: boolean }): Promise<number> {
  const repository = locateRepository(cwd);
  if (tries) return trySandbox(repository);
  const findings = await runChecks(repository);
  if (json) printJson({ findings });
  else {
    for (const finding of findings) {
      print(`${finding.status.padEnd(8)} ${finding.subject}: ${finding.message}`);
      if (finding.status !== "ok") print(`${"".padEnd(8)} Fix: ${finding.fix}`);
    }
    await offerToTrySandbox(repository);
  }
  return findings.some(({ status }) => status === "error") ? EXIT.error : EXIT.ok;
}
