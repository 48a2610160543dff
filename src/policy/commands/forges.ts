import { reachesBeyondInput } from "./basics.js";
import { type Classification, type Classifier, DESTRUCTIVE, OUTSIDE, PUBLISH, read } from "./classification.js";
import { grammar, has, list, mentions, parseArguments, valuesOf } from "./options.js";
import { mayBecomeOption, texts, type Word } from "./word.js";

/** The read-only verbs of each subject, as in `gh pr view`. Subjects that can show secrets (`variable`) are omitted. */
const READS = new Map(
  Object.entries({
    pr: "view list diff checks status",
    mr: "view list diff",
    issue: "view list status",
    release: "view list",
    repo: "view list",
    run: "view list",
    workflow: "view list",
    ci: "list status",
    label: "list",
    auth: "status",
  }),
);

const SHARED_SUBJECTS = list("pr mr issue release repo gist snippet label");
const PUBLISHING = list(`
  create new comment note edit update review approve revoke close reopen ready lock unlock pin unpin transfer upload
  fork rename archive update-branch rebase revert`);
const DESTROYING = list("merge accept delete del delete-asset");

const REPOSITORY = grammar("-R= --repo=");
const SHOWING = grammar("-R= --repo= -q= --jq= -S= --search= -L= -s= -l= -a= -A= -B= -H= -b=");
const API = grammar("-X= --method= -f= -F= --field= --raw-field= --input= -H= --header= -q= --jq= -t= --template= -p=");

function classifyApi(args: Word[]): Classification {
  const parsed = parseArguments(args, API);
  const fields = has(parsed, "-f -F --field --raw-field --input --form");
  const method = valuesOf(parsed, "-X --method").at(-1)?.text.replace(/^=/, "").toUpperCase();
  if (method === "DELETE") return DESTRUCTIVE;
  return fields || (method && method !== "GET" && method !== "HEAD") ? PUBLISH : OUTSIDE;
}

/** False if a read-only subcommand would open a browser, show a token, or contact a host that its arguments choose. */
function onlyShows(subcommand: string, args: Word[]): boolean {
  const parsed = parseArguments(args, SHOWING);
  // For `run list`, -w names a workflow.
  const web = subcommand === "run list" ? "--web" : "-w --web";
  const token = subcommand === "auth status" ? "-t -h --show-token" : "--show-token";
  const repositories = [...valuesOf(parsed, "-R --repo"), ...(subcommand === "repo view" ? parsed.positionals : [])];
  const places = [
    ...texts(args).filter((text) => text.includes("://")),
    ...texts(repositories).filter((text) => /[@:]|\/.*\//.test(text)),
  ];
  return (
    !mentions(args, `${web} ${token} --hostname`) &&
    !args.some(mayBecomeOption) &&
    !texts(valuesOf(parsed, "-q --jq")).some(reachesBeyondInput) &&
    places.every((place) => /^(https:\/\/)?(github|gitlab)\.com\//.test(place))
  );
}

function classifySubcommand(subject: string, verb: string, args: Word[]): Classification {
  if (subject === "api") return classifyApi(args);
  if ((subject === "status" && verb === "") || READS.get(subject)?.split(" ").includes(verb)) {
    return onlyShows(`${subject} ${verb}`, args) ? { ...read(), network: true } : OUTSIDE;
  }
  if (DESTROYING.includes(verb)) return DESTRUCTIVE;
  if (SHARED_SUBJECTS.includes(subject) && PUBLISHING.includes(verb)) return PUBLISH;
  return subject === "auth" ? OUTSIDE : { ...OUTSIDE, unfamiliar: true };
}

/** Classifies a command of the GitHub CLI (`gh`) or the GitLab CLI (`glab`). */
export const forge: Classifier = (args) => {
  const outer = parseArguments(args, REPOSITORY, true);
  const [subject, ...afterSubject] = outer.positionals;
  const inner = parseArguments(afterSubject, REPOSITORY, true);
  const [verb] = inner.positionals;
  const rest = subject?.text === "api" ? afterSubject : args.filter((word) => word !== subject && word !== verb);
  const classification = classifySubcommand(subject?.text ?? "", verb?.text ?? "", rest);
  // An unknown option may take what looks like the verb as its value: `gh pr --body view merge` merges.
  const unsure = outer.unknown || inner.unknown;
  const destroys = unsure && texts(args).some((text) => DESTROYING.includes(text));
  const doubted = classification.effect === "read" && unsure ? OUTSIDE : classification;
  return {
    ...(destroys ? DESTRUCTIVE : doubted),
    canonical: texts([...outer.positionals.slice(0, 1), ...inner.positionals]),
  };
};
