// The outer half of a run: makes the scratch folders and the namespaces, then starts inside.mjs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { loadHost, programOf } from "./install.mjs";

const INSIDE = fileURLToPath(new URL("inside.mjs", import.meta.url));
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

// The shell is process 1 of a new PID namespace: when it ends, the kernel ends everything the host started.
const UNSHARE = [
  ...(process.getuid() === 0 ? [] : ["--map-root-user"]),
  ...["--net", "--pid", "--fork", "--kill-child", "--mount-proc"],
  ...["sh", "-c", '(PATH=$PATH:/usr/sbin:/sbin; ip link set lo up || ifconfig lo up) && "$@"; exit', "sh"],
];

export async function run(
  name,
  projectDir,
  { steps = [], env = {}, cwd = ".", timeout = 120, before, launch, model, dump, through = [] } = {},
) {
  const host = await loadHost(name);
  const program = programOf(host);
  if (!existsSync(program)) throw new Error(`${name} is not installed`);
  if (!(Number(timeout) > 0)) throw new Error("--timeout wants a number of seconds");
  const project = realpathSync(projectDir);
  const launchDir = realpathSync(resolve(project, cwd));

  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "drive-")));
  const [home, tmp, jobFile, reportFile] = ["home", "tmp", "job.json", "report.json"].map((part) =>
    join(scratch, part),
  );
  let child;
  const stop = () => child?.kill("SIGKILL");
  const backstop = setTimeout(stop, (Number(timeout) + 10) * 1000);
  for (const signal of SIGNALS) process.on(signal, stop);
  try {
    for (const folder of [home, tmp]) mkdirSync(folder);
    const job = { name, program, project, launchDir, steps, env, before, launch, model, through, reportFile };
    writeFileSync(jobFile, JSON.stringify({ ...job, timeout: Number(timeout), dump: dump && resolve(dump) }));
    child = spawn("unshare", [...UNSHARE, process.execPath, INSIDE, jobFile], {
      env: { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: home, TMPDIR: tmp },
      cwd: scratch,
      stdio: ["ignore", 2, 2],
    });
    const [code, signal] = await once(child, "exit");
    if (signal) throw new Error("the run was stopped");
    if (!existsSync(reportFile)) throw new Error(`the isolated run failed with status ${code}; see the message above`);
    return JSON.parse(readFileSync(reportFile, "utf8"));
  } finally {
    clearTimeout(backstop);
    for (const signal of SIGNALS) process.off(signal, stop);
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
