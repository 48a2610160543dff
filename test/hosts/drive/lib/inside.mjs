// The inner half of a run, already isolated: starts the stand-in model and the host, then writes the report.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadHost } from "./install.mjs";
import { PROMPT, startModel } from "./model.mjs";

if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("expected a network with loopback only");

const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
const host = await loadHost(job.name);
const { PATH, HOME, TMPDIR } = process.env;
const baseEnv = { PATH, HOME, TMPDIR, ...job.env };

if (job.dump) mkdirSync(job.dump, { recursive: true });
const logFile = join(job.dump ?? dirname(job.reportFile), "host.log");
const log = openSync(logFile, "w");
const { url, seen } = await startModel(host.wire, job.steps, job.dump);

async function exitOf(program, args, cwd, env) {
  const [code] = await once(spawn(program, args, { cwd, env, stdio: ["ignore", log, log] }), "exit");
  return code;
}

async function drive() {
  if (job.before && (await exitOf("sh", ["-c", job.before], job.project, baseEnv)) !== 0) {
    return { error: "the --before command failed" };
  }
  const { files = {}, env, args } = host.setup({ ...job, url, key: "made-up-key", prompt: PROMPT, home: HOME });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  const launch = job.launch ? ["sh", "-c", job.launch, "sh"] : [...job.through, job.program];
  const [program, ...words] = [...launch, ...args];
  const exitCode = await exitOf(program, words, job.launchDir, {
    ...env,
    ...baseEnv,
    ...(job.launch && { HOST: job.program, PROMPT }),
  });
  if (exitCode !== 0) return { exitCode, error: "the host failed" };
  if (seen.context === null) return { exitCode, error: "the host never sent the prompt to the model" };
  if (seen.played < job.steps.length) return { exitCode, error: "the host ended before the script did" };
  return { exitCode };
}

const outcome = await Promise.race([drive(), sleep(job.timeout * 1000, { error: `timed out after ${job.timeout} s` })]);
const error = seen.error ?? outcome.error;
const report = {
  host: host.name,
  version: host.version,
  exitCode: outcome.exitCode ?? null,
  context: seen.context,
  tools: seen.tools,
  results: seen.results,
  later: seen.later,
  ...(error && { error, log: readFileSync(logFile, "utf8").slice(-4000) }),
};
writeFileSync(job.reportFile, JSON.stringify(report));
process.exit(0);
