import { reachesBeyondInput } from "./basics.js";
import { type Classification, type Classifier, DESTRUCTIVE, OUTSIDE, PUBLISH, read } from "./classification.js";
import { GH_READS, GLAB_READS } from "./forge-options.js";
import { type Arguments, grammar, has, hasOptionAsValue, list, parseArguments, valuesOf } from "./options.js";
import { mayBecomeOption, texts, type Word } from "./word.js";

const SHARED_SUBJECTS = list("pr mr issue release repo gist snippet label");
const PUBLISHING = list(`
  create new comment note edit update review approve revoke close reopen ready lock unlock pin unpin transfer upload
  fork rename archive update-branch rebase revert`);
const DESTROYING = list("merge accept delete del delete-asset");

const REPOSITORY = grammar("-R= --repo=");
const API = grammar(`
  -X= --method= -f= -F= --field= --raw-field= --form= --input= -H= --header= -q= --jq= -t= --template= -p= --preview=
  --cache= --hostname= --output=`);

function classifyApi(args: Word[]): Classification {
  const parsed = parseArguments(args, API);
  const fields = has(parsed, "-f -F --field --raw-field --input --form");
  const method = valuesOf(parsed, "-X --method").at(-1)?.text.replace(/^=/, "").toUpperCase();
  if (method === "DELETE") return DESTRUCTIVE;
  return fields || (method && method !== "GET" && method !== "HEAD") ? PUBLISH : OUTSIDE;
}

/**
 * False if a read-only subcommand would open a browser, show a token or a variable, or contact a host that its
 * arguments choose.
 */
function onlyShows(subcommand: string, parsed: Arguments, args: Word[]): boolean {
  // For `run list`, -w names a workflow.
  const web = subcommand === "run list" ? "--web" : "-w --web";
  const token = subcommand === "auth status" ? "-t -h --show-token" : "--show-token";
  // A search may start with a dash, as in `--search -label:bug`.
  const searches = new Set(valuesOf(parsed, "-S --search"));
  const otherWords = args.filter((word) => !searches.has(word));
  // An unquoted filter such as `.[].name` is a glob too, but whatever it expands to still starts with the dot.
  const isUnknowable = ({ text, glob }: Word) => glob && !text.startsWith(".");
  const repositories = [...valuesOf(parsed, "-R --repo"), ...(subcommand === "repo view" ? parsed.positionals : [])];
  const places = [
    ...texts(args).filter((text) => text.includes("://")),
    ...texts(repositories).filter((text) => /[@:]|\/.*\//.test(text)),
  ];
  return (
    !has(parsed, `${web} ${token} --hostname`) &&
    !hasOptionAsValue(parsed, otherWords) &&
    !valuesOf(parsed, "-q --jq -R --repo").some(isUnknowable) &&
    !args.some(mayBecomeOption) &&
    !texts(valuesOf(parsed, "-q --jq")).some(reachesBeyondInput) &&
    places.every((place) => /^(https:\/\/)?(github|gitlab)\.com\//.test(place))
  );
}

function classifySubcommand(subject: string, verb: string, args: Word[]): Classification {
  if (subject === "api") return classifyApi(args);
  const subcommand = `${subject} ${verb}`.trim();
  const grammars = [GH_READS, GLAB_READS].flatMap((reads) => reads.get(subcommand) ?? []);
  if (grammars.length > 0) {
    // Both programs have subcommands such as `issue list`. A program that lacks one of the options stops with an error,
    // so the command must be harmless for each program that knows them all.
    const readings = grammars.map((known) => parseArguments(args, known)).filter(({ unknown }) => !unknown);
    const isRead = readings.length > 0 && readings.every((parsed) => onlyShows(subcommand, parsed, args));
    return isRead ? { ...read(), network: true } : OUTSIDE;
  }
  if (DESTROYING.includes(verb)) return DESTRUCTIVE;
  if (SHARED_SUBJECTS.includes(subject) && PUBLISHING.includes(verb)) return PUBLISH;
  return subject === "auth" ? OUTSIDE : { ...OUTSIDE, unfamiliar: true };
}

/** Classifies a command of the GitHub CLI (`gh`) or the GitLab CLI (`glab`). */
export const forge: Classifier = (args) => {
  const outer = parseArguments(args, REPOSITORY, true);
  const [subject, ...afterSubject] = outer.positionals;
  // `gh status` has no verb, so its options follow it directly.
  const inner = parseArguments(subject?.text === "status" ? [] : afterSubject, REPOSITORY, true);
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
