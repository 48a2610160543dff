// A package manager's default registry is in no file of the person's, so each is asked. Only one of these commands uses
// the network. The answer is kept until the program or its configuration changes.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../../base/files/atomic.js";
import { withTempFolder } from "../../../base/files/temp-folder.js";
import { fileFingerprint, readSmallText } from "../../../base/formats/small-text.js";
import { sha256 } from "../../../base/hash.js";
import { inheritedEnvironment } from "../../../base/process/environment.js";
import { runProcess } from "../../../base/process/process.js";
import { which } from "../../../base/process/which.js";
import { userStateFolder } from "../../../base/state-folders.js";
import { type Configuration, cargoDownloadHosts, hostsIn } from "./configuration.js";

const TIMEOUT_MS = 20_000;

interface Question {
  argv: string[];
  /** Matches the parts of the output that name registries, or finds them in what the program has stored. */ answer:
    | RegExp
    | ((env: NodeJS.ProcessEnv) => string[]);
  env?: NodeJS.ProcessEnv;
  /** A question that is slow is asked only for a checkout that has this file. */
  onlyWith?: string;
}

const QUESTIONS: Question[] = [
  { argv: ["npm", "config", "list", "--json"], answer: /registry": ".*/g },
  { argv: ["pnpm", "config", "get", "registry"], answer: /^http.*/gm, onlyWith: "pnpm-lock.yaml" },
  { argv: ["yarn", "config", "get", "registry"], answer: /^http.*/gm, onlyWith: "yarn.lock" },
  { argv: ["pip3", "install", "--help"], answer: /Package\s+Index\s+\(default:?\s+\S+/g, env: { COLUMNS: "400" } },
  { argv: ["uv", "pip", "install", "--help"], answer: /by\s+default:\s+<\S+/g },
  { argv: ["go", "env", "GOPROXY", "GOSUMDB"], answer: /^http.*|^[\w-]+\.[\w.-]+/gm, env: { GOTOOLCHAIN: "local" } },
  // With a proxy that it cannot use, Cargo names the address that it wanted and connects to nothing.
  {
    argv: ["cargo", "search", "a"],
    answer: /download from .*/g,
    env: { CARGO_HTTP_PROXY: "none://none", CARGO_NET_RETRY: "0" },
  },
  // Any look at a registry's index makes Cargo store where that registry's files are.
  { argv: ["cargo", "info", "--quiet", "none-0"], answer: cargoDownloadHosts, onlyWith: "Cargo.toml" },
  {
    argv: ["mvn", "--offline", "--batch-mode", "none:none:1:none"],
    answer: /Cannot access \S+ \(\S+/g,
    onlyWith: "pom.xml",
  },
];

async function ask({ argv, answer, env }: Question): Promise<string[]> {
  const { stdout, stderr } = await withTempFolder("registries", (cwd) =>
    runProcess(argv, { cwd, env: { ...env, COREPACK_ENABLE_NETWORK: "0" }, signal: AbortSignal.timeout(TIMEOUT_MS) }),
  );
  if (typeof answer === "function") return answer(inheritedEnvironment());
  const parts = `${stdout.text}\n${stderr.text}`.match(answer) ?? [];
  return parts.flatMap((part) => hostsIn(part.includes("://") ? part.replaceAll("`", " ") : `https://${part}`));
}

const asking = new Map<string, Promise<string[]>>();

function answerTo(question: Question, configuration: Configuration): Promise<string[]> {
  const program = which(question.argv[0] ?? "", { cwd: "/" });
  if (!program) return Promise.resolve([]);
  const key = sha256(JSON.stringify([question.argv, program, fileFingerprint(program), configuration.hosts]));
  const file = join(userStateFolder(), "registries", key.slice(0, 32));
  const known = readSmallText("", file, []);
  if (known) return Promise.resolve(known.split(" "));
  const learn = async () => {
    const hosts = await ask(question);
    if (hosts.length > 0) writeAtomically(file, hosts.join(" "));
    return hosts;
  };
  const answer = asking.get(file) ?? learn().catch(() => []);
  asking.set(file, answer);
  return answer;
}

/** Whether one of this machine's package managers uses `host`. It is true as soon as the first says so. */
export function isBuiltInRegistry(host: string, configuration: Configuration, root: string): Promise<boolean> {
  const questions = QUESTIONS.filter(({ onlyWith }) => !onlyWith || existsSync(join(root, onlyWith)));
  const answers = questions.map(
    async (question) => (await answerTo(question, configuration)).includes(host) || Promise.reject(),
  );
  return Promise.any(answers).catch(() => false);
}
