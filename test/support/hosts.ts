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

export const step = (tool, args) => ({ tool, arguments: args });
const inCodex = (tool, args) => step("functions.exec", `text(await tools.${tool}(${JSON.stringify(args)}))`);

/** The steps with which a model uses each host's own tools. */
export const OWN_TOOLS = {
  claude: {
    shell: (command) => step("Bash", { command }),
    write: (file_path) => step("Write", { file_path, content: "new\n" }),
  },
  codex: {
    shell: (cmd) => inCodex("exec_command", { cmd }),
    write: (path) => inCodex("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch`),
  },
  gemini: {
    shell: (command) => step("run_shell_command", { command }),
    write: (file_path) => step("write_file", { file_path, content: "new\n" }),
  },
  copilot: {
    shell: (command) => step("bash", { command, description: "A step" }),
    write: (path) => step("create", { path, file_text: "new\n" }),
  },
  opencode: {
    shell: (command) => step("bash", { command, description: "A step" }),
    write: (filePath) => step("write", { filePath, content: "new\n" }),
  },
};
