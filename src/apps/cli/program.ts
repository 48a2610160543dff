import { Command, CommanderError, InvalidArgumentError } from "commander";
import { errnoOf, toToolError } from "../../base/errors.js";
import { webUrl } from "../../base/network/addresses.js";
import { isSocketPath, readHostPattern } from "../../base/network/hosts.js";
import { packageVersion } from "../../base/package.js";
import { CHILD_MARKER } from "../../base/process/environment.js";
import { HOSTS } from "../../hosts/hosts.js";
import { forPeople } from "../doctor/finding.js";
import { EXIT, printError } from "./output.js";
import { addSupervision, positive } from "./supervision.js";

const TASK_HELP = 'a task\'s id, the start of its id, its slug or its branch; "none" is the main checkout';

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65536) return Number(text);
  throw new InvalidArgumentError("A port is a number up to 65535; 0 picks a free one.");
}

function hostAndPort(text: string): { host: string; port: number } {
  const [, ipv6, host, digits] = /^(?:\[([\da-f:.]+)\]:|([\w.-]+):)?(\d+)$/i.exec(text) ?? [];
  if (digits) return { host: ipv6 ?? host ?? "127.0.0.1", port: port(digits) };
  throw new InvalidArgumentError("Write it as 8080, 0.0.0.0:8080 or [::1]:8080.");
}

function origin(text: string): string {
  const url = webUrl(text);
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError("Write it as https://portal.example.com, with no path.");
}

function hosts(text: string, earlier: string[] = []): string[] {
  const pattern = readHostPattern(text);
  if (pattern && !isSocketPath(pattern)) return [...earlier, pattern];
  throw new InvalidArgumentError("Write it as apps.example.com, *.example.com or localhost:8443.");
}

/** Declares the commands. Each command's module is imported only when it runs, to keep start-up fast. */
function createProgram(args: string[]): Command {
  const program = new Command("toolcrib")
    .description("Two MCP tools in front of every tool of a git repository.")
    .version(packageVersion())
    .option("-C <dir>", "work as if started in that folder")
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride();
  const cwd = (): string => program.opts().C ?? ".";
  const exitWith = async (code: Promise<number>) => {
    process.exitCode = await code;
  };
  // Require `--` before a command. Otherwise `toolcrib start make test faster` would run the program `test`.
  const afterDashes = (command: string[]): string[] =>
    command.length === 0 || args.at(-command.length - 1) === "--"
      ? command
      : program.error("error: put a title of several words in quotes, and a command after --");

  program
    .command("init")
    .description("wire this repository's agent hosts to toolcrib")
    .option("--host <name...>", `${HOSTS.map(({ id }) => id).join(", ")}; by default, those in use`)
    .option("--local", "change no tracked file, and keep git status clean")
    .option("--dry-run", "show the diff, and write nothing")
    .option("--remove", "take out what init added")
    .action(async (flags) => exitWith((await import("./commands/init.js")).init(cwd(), flags)));

  program
    .command("doctor")
    .description("check the config files, PATH, the portal and each host's wiring")
    .option("--json", "print JSON")
    .option("--try", "run setup and the checks in a new task, and say what they need")
    .action(async (flags) => exitWith((await import("./commands/doctor.js")).doctor(cwd(), flags)));

  program
    .command("discover")
    .description("print which of the repository's CLIs this machine has")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/discover.js")).discover(cwd(), flags));

  program
    .command("hook")
    .description(
      "print the same for a host's start-up hook; with an event, decide or record a call of the host's own tools",
    )
    .argument("[host]")
    .argument("[event]")
    .action(async (host, event) => (await import("../hook/hook.js")).hook(cwd(), host, event));

  program
    .command("trust")
    .description("let this repository's own tools run")
    .option("--revoke", "take that back")
    .action(async (flags) => (await import("./commands/trust.js")).trust(cwd(), flags));

  program
    .command("manifest")
    .description("write the generated manifests and TOOLS.md")
    .option("--check", "write nothing, and exit with 1 if they are out of date")
    .action(async (flags) => exitWith((await import("./commands/manifest.js")).manifest(cwd(), flags)));

  program
    .command("import")
    .description("put the MCP servers of the hosts' project files behind toolcrib")
    .option("--move", "also take them out of those files")
    .option("--dry-run", "say what it would do, and write nothing")
    .action(async (flags) => exitWith((await import("./commands/import.js")).importServers(cwd(), flags)));

  program
    .command("login")
    .description("log in to a remote MCP server, with OAuth")
    .argument("<server>")
    .option("--no-browser", "only print the address")
    .option("--logout", "delete its tokens")
    .action(async (server, flags) => exitWith((await import("./commands/login.js")).login(cwd(), server, flags)));

  program
    .command("serve")
    .description("serve the portal over MCP on stdio, or over HTTP")
    .option(
      "--http <[host:]port>",
      "serve MCP, the API and the console there; the host is 127.0.0.1 by default",
      hostAndPort,
    )
    .option("--url <origin>", "with --http: the address that clients use, such as a TLS proxy's", origin)
    .option("--client-host <host...>", "with --http: private hosts that may serve an OAuth client's document", hosts)
    .action(async ({ http, url, clientHost }) => {
      if (http)
        return (await import("./commands/serve-http.js")).serveHttp(cwd(), { ...http, publicUrl: url }, clientHost);
      if (url || clientHost) program.error(`error: ${url ? "--url" : "--client-host"} needs --http`);
      (await import("../mcp/stdio.js")).serveOnStdio(cwd());
    });

  program
    .command("console")
    .description("open the console: who needs you, reviews, approvals, traces, artifacts and the catalog")
    .option("--port <port>", "the port on 127.0.0.1", port)
    .option("--no-browser", "only print the address")
    .action(async (flags) => (await import("./commands/console.js")).openConsole(cwd(), flags));

  const token = program.command("token").description("create, list and revoke the tokens of serve --http");
  token
    .command("create")
    .description("make a token and print it, this once")
    .argument("<name>", "whose it is, as traces will show")
    .option("--approver", "for a person: it opens the console and decides requests")
    .action(async (name, flags) => (await import("./commands/token.js")).createToken(cwd(), name, flags));
  token
    .command("list")
    .description("list the tokens' names and roles, and the registered OAuth clients")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/token.js")).listTokens(cwd(), flags));
  token
    .command("revoke")
    .description("end a token, in running servers too")
    .argument("<name>")
    .action(async (name) => (await import("./commands/token.js")).revokeToken(cwd(), name));
  token
    .command("register")
    .description("register an OAuth client that does not register itself, and print its secret, this once")
    .argument("<id>", "the client id to give it")
    .requiredOption("--redirect <url...>", "its callback addresses")
    .option("--public", "for a client that cannot keep a secret")
    .action(async (id, flags) => (await import("./commands/oauth-clients.js")).registerClient(cwd(), id, flags));
  token
    .command("unregister")
    .description("remove a registered OAuth client, and end its tokens")
    .argument("<id>")
    .action(async (id) => (await import("./commands/oauth-clients.js")).unregisterClient(cwd(), id));

  program
    .command("steering")
    .description("print what get_steering returns")
    .option("--task <task>", TASK_HELP)
    .action(async (flags) => (await import("./commands/steering.js")).steering(cwd(), flags));

  program
    .command("call")
    .description("run one tool")
    .argument("<tool>")
    .argument("[json]", "the tool's input, or - to read it from stdin")
    .option("--task <task>", TASK_HELP)
    .option("--timeout <seconds>", "stop the tool after this long", positive)
    .option("--dry-run", "show what it would do, and change nothing")
    .option("--request-id <id>", "make a repeat return the first result")
    .option("--json", "print the envelope")
    .action(async (tool, json, flags) => exitWith((await import("./commands/call.js")).call(cwd(), tool, json, flags)));

  program
    .command("search")
    .description("find tools by what they do")
    .argument("<words...>")
    .option("--limit <count>", "the most tools to show", positive)
    .option("--category <name>", "only this category")
    .option("--read-only", "only tools that change nothing")
    .option("--json", "print JSON")
    .action(async (words, flags) => (await import("./commands/search.js")).search(cwd(), words, flags));

  const model = program.command("model").description("install or remove the model that lets search go by meaning");
  model
    .command("install")
    .description("download or copy a model, for all your repositories")
    .argument("[name or folder]", "a model on Hugging Face, or a folder with one; by default Xenova/all-MiniLM-L6-v2")
    .action(async (given) => (await import("./commands/model.js")).install(cwd(), given));
  model
    .command("remove")
    .description("delete the model and its vectors")
    .action(async () => (await import("./commands/model.js")).remove());

  addSupervision(program, { cwd, exitWith, afterDashes });

  program
    .command("policy")
    .description("ask about policy")
    .command("explain")
    .description("say what would be decided for a call, and by which rule")
    .argument("<tool>")
    .argument("[json]", "the tool's input")
    .option("--task <task>", TASK_HELP)
    .option("--json", "print JSON")
    .action(async (tool, json, flags) => (await import("./commands/policy.js")).explain(cwd(), tool, json, flags));

  program
    .command("traces")
    .description("list past calls, or show one")
    .argument("[id]", "a trace's id, or the start of it")
    .option("--tool <name>", "only this tool; a final * matches any ending")
    .option("--status <status>", "ok, error, running, interrupted or approval_required")
    .option("--before <id>", "only calls older than that one")
    .option("--limit <count>", "the most calls to show", positive)
    .option("--json", "print JSON")
    .action(async (id, flags) => (await import("./commands/traces.js")).traces(cwd(), id, flags));

  program
    .command("store")
    .description("manage where tasks, notes, approvals, traces and artifacts are kept")
    .command("copy")
    .description("copy this repository's SQLite store to the PostgreSQL of TOOLCRIB_DATABASE_URL")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/store.js")).copy(cwd(), flags));

  return program;
}

export async function run(args: string[]): Promise<void> {
  process.stdout.on("error", (error) => {
    // EPIPE is no failure: a reader such as `head` closed the pipe because it has read enough.
    if (errnoOf(error) !== "EPIPE") throw error;
  });
  try {
    await createProgram(args).parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    else {
      const { code, message, next } = toToolError(error);
      printError({ code, message, next: process.env[CHILD_MARKER] ? next : forPeople(next) });
      process.exitCode = EXIT.error;
    }
  }
}
