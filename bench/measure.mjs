import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../dist/toolcrib.cjs", import.meta.url));

/** Where the scripts in `.ci` put what they download. */
export const CI_TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolcrib-ci");

function makeScratch(parent) {
  const folder = mkdtempSync(join(parent, "toolcrib-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const scratch = makeScratch(tmpdir());

/** A folder in memory, where syncing to disk costs nothing. Only Linux has one. */
export const IN_MEMORY = existsSync("/dev/shm") ? makeScratch("/dev/shm") : undefined;

/**
 * A minimal environment. An inherited NODE_EXTRA_CA_CERTS alone doubles Node's start-up time, which would make every
 * ratio to bare Node look better.
 */
export const CLEAN_ENV = { PATH: process.env.PATH, HOME: scratch };

export function makeFolder(files = {}, parent = scratch) {
  const root = mkdtempSync(join(parent, "folder-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export function makeRepository(files = {}, parent = scratch) {
  const root = makeFolder(files, parent);
  execFileSync("git", ["init", "--quiet"], { cwd: root, env: CLEAN_ENV });
  return root;
}

/** A repository whose files are all committed, and a function that runs git in it. */
export function makeCommittedRepository(files) {
  const root = makeRepository(files);
  const config = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  const git = (...args) => execFileSync("git", [...config, ...args], { cwd: root, env: CLEAN_ENV });
  git("add", "--all");
  git("commit", "--quiet", "--message=First");
  return { root, git };
}

/** Source files of 40 lines, 50 to a folder. */
export const sourceFiles = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `src/d${index % (count / 50)}/f${index}.ts`,
      `export const n = ${index};\n`.repeat(40),
    ]),
  );

/**
 * Wraps `action` in a function that returns its duration in ms. The reply must contain `expected`, so that a fast error
 * is not mistaken for a fast result.
 */
export const timed = (action, expected) => async () => {
  const started = performance.now();
  const text = await action();
  const ms = performance.now() - started;
  if (!text.includes(expected)) throw new Error(`The reply was ${text.slice(0, 500)}`);
  return ms;
};

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Returns the median ms of each contender. Contenders take turns, so that a busy machine affects them equally. The
 * order alternates, so that one contender's deferred work does not always slow the same neighbour.
 */
export async function measureInTurns(contenders, rounds) {
  const times = Object.keys(contenders).map(() => []);
  const turns = [...Object.values(contenders).entries()];
  for (let round = -3; round < rounds; round++) {
    for (const [index, measure] of round % 2 ? [turns[0], ...turns.slice(1).reverse()] : turns) {
      const time = await measure();
      if (round >= 0) times[index].push(time);
    }
  }
  return Object.fromEntries(Object.keys(contenders).map((name, index) => [name, median(times[index])]));
}

/** Runs Node with `args` until it exits. Returns the elapsed ms and its stdout. */
export const timeNode = (args, cwd, stdin = undefined) => timeProgram(process.execPath, args, cwd, stdin);

export async function timeProgram(program, args, cwd, stdin) {
  const started = performance.now();
  const child = spawn(program, args, { cwd, env: CLEAN_ENV, stdio: [stdin ? "pipe" : "ignore", "pipe", "inherit"] });
  child.stdin?.end(stdin);
  const chunks = [];
  child.stdout.on("data", (chunk) => chunks.push(chunk));
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${code}`);
  return { ms: performance.now() - started, stdout: Buffer.concat(chunks).toString() };
}

/** Prints one measurement. With `atMost`, also checks that target, and sets a failing exit code if it is missed. */
export function report(measure, value, unit, { atMost, detail = "" } = {}) {
  const missed = atMost !== undefined && value > atMost;
  if (missed) process.exitCode = 1;
  const figure = Number.isNaN(value)
    ? "not measured here"
    : `${Number(value.toPrecision(value < 1000 ? 3 : 6))} ${unit}`;
  const target = atMost === undefined || Number.isNaN(value) ? "" : `${missed ? "MISSED" : "meets"} ${atMost}`;
  console.log(`${measure.padEnd(58)}${figure.padEnd(20)}${target.padEnd(14)}${detail}`.trimEnd());
}
