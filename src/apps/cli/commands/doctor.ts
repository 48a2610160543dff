import { locateRepository } from "../../../base/git/repository.js";
import { runChecks } from "../../doctor/doctor.js";
import { EXIT, print, printJson } from "../output.js";

export async function doctor(cwd: string, { json }: { json?: boolean }): Promise<number> {
  const findings = await runChecks(locateRepository(cwd));
  if (json) printJson({ findings });
  else {
    for (const finding of findings) {
      print(`${finding.status.padEnd(8)} ${finding.subject}: ${finding.message}`);
      if (finding.status !== "ok") print(`${"".padEnd(8)} Fix: ${finding.fix}`);
    }
  }
  return findings.some(({ status }) => status === "error") ? EXIT.error : EXIT.ok;
}
