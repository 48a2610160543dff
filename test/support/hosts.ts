import { install, loadHost } from "../hosts/drive/lib/install.mjs";
import { run } from "../hosts/drive/lib/run.mjs";

export const steer = { tool: "get_steering", arguments: {} };
export const call = (tool, input = {}, settings = {}) => ({ tool: "call", arguments: { tool, input, ...settings } });

/** Runs a real agent host in `project`, with a scripted model. If the run fails, throws with the host's log. */
export async function drive(host, project, options) {
  install(await loadHost(host));
  const report = await run(host, project, options);
  if (report.error) throw new Error(`${host}: ${report.error}\n${report.log}`);
  return report;
}
