import { homedir } from "node:os";
import type { Repository } from "../../base/git/repository.js";
import { readLoginEnvironment } from "../../base/process/login-shell.js";
import { readSettings } from "../../base/settings/settings.js";
import { isTrusted } from "../../policy/trust.js";
import { type Finding, ok, warning } from "./finding.js";

export async function checkLoginShell(repository: Repository): Promise<Finding[]> {
  const { settings } = await readSettings(repository.main, isTrusted(repository));
  if (!settings.shell.login || process.platform === "win32") return [];
  if (await readLoginEnvironment(homedir())) return [ok("login shell", "Commands get its PATH and its variables.")];
  const message = "It gave no answer within 5 seconds, so commands get only the host's environment.";
  const fix = "Have its start-up files skip what is slow or needs a terminal while TOOLCRIB_LOGIN_SHELL is set.";
  return [warning("login shell", message, fix)];
}
