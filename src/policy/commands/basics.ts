import { type Classifier, EXECUTE, possibleFiles, read } from "./classification.js";
import { type Grammar, grammar, list, mentions, parseAllowed, valuesOf } from "./options.js";
import { mayBecomeOption, texts } from "./word.js";

/** No option makes these write, run anything or show a file's content. */
const SHOW_NAMES = list(`
  ls pwd cd echo true false : sleep seq stat df which type basename dirname realpath readlink
  uname whoami id nproc tr`);

/** No option makes these write or run anything. */
const SHOW_CONTENT = list(`
  cat head tail wc cut nl cmp comm paste tac rev fold column od
  cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum`);

const SORT = grammar(`
  -b -c -C -d -f -g -h -i -M -m -n -R -r -s -u -V -z -k= -t= -S= --key= --field-separator= --check --reverse --unique
  --numeric-sort --general-numeric-sort --human-numeric-sort --version-sort --month-sort --ignore-case --stable
  --ignore-leading-blanks --dictionary-order --zero-terminated`);

const UNIQ = grammar(`
  -c -d -D -i -u -z -f= -s= -w= --count --repeated --unique --ignore-case --skip-fields= --skip-chars= --check-chars=`);

const DATE = grammar("-u -R -I? -d= -r= --utc --universal --iso-8601 --rfc-3339= --rfc-email --date= --reference=");

const FILE = grammar("-b -i -I -L -h -k -N --brief --mime --mime-type --mime-encoding --dereference --extension");

const TREE = grammar(`
  -a -d -f -i -l -x -p -s -h -u -g -D -F -C -n -q -N -Q -r -t -c -v -U -J -L= -I= -P= --dirsfirst --filesfirst
  --gitignore --noreport --prune --du --si --matchdirs --ignore-case --filelimit= --charset= --sort=`);

const JQ = grammar(`
  -r -j -c -n -s -e -S -R -a -C -M --raw-output --join-output --compact-output --null-input --slurp --exit-status
  --sort-keys --raw-input --ascii-output --color-output --monochrome-output --tab --stream --seq --indent=
  --arg== --argjson== --slurpfile== --rawfile==`);

/** Whether a jq filter may show the environment, or load a file of its own. */
export function reachesBeyondInput(filter: string): boolean {
  return /(?<![.\w])(env|ENV|import|include|modulemeta)\b/.test(filter);
}

/** For a program that only reads the files it is given, as long as every option is in `allowed`. */
function readsPositionals(allowed: Grammar): Classifier {
  return (args) => {
    const parsed = parseAllowed(args, allowed);
    return parsed ? read(parsed.positionals) : EXECUTE;
  };
}

/** A second file is written. BSD's uniq takes whatever follows the first for that, options too. */
const uniq: Classifier = (args) => {
  const files = parseAllowed(args, UNIQ)?.positionals;
  return files?.every((file) => !file.glob && file === args.at(-1)) ? read(files) : EXECUTE;
};

/** An argument that is not a format sets the clock. */
const date: Classifier = (args) =>
  parseAllowed(args, DATE)?.positionals.every(({ text }) => text.startsWith("+")) ? read() : EXECUTE;

/** tree takes a value from the next word even within a cluster, so getopt's reading of `-Lo 1 x` would miss `-o`. */
const tree: Classifier = (args) => (parseAllowed(args, TREE) && !mentions(args, "-o -R") ? read() : EXECUTE);

/** Its complaints quote the file that it is given as a list of names. */
const du: Classifier = (args) => read(mentions(args, "--files0-from") ? possibleFiles(args) : []);

/** Given folders, it prints the files in them. `-l` runs `pr`. */
const diff: Classifier = (args) =>
  mentions(args, "-l --paginate") ? EXECUTE : { ...read(possibleFiles(args)), searches: "everything" };

/** Both `-v` and `%n` assign to a variable, which may be PATH. */
const printf: Classifier = (args) => {
  const format = args[0]?.text === "--" ? args[1] : args[0];
  if (!format || format.glob || args[0]?.text.startsWith("-v")) return EXECUTE;
  return /%[-+ #'\d.*hjlLtz]*n/.test(format.text.replaceAll("%%", "")) ? EXECUTE : read();
};

/** `-v 'a[$(x)]'` evaluates the subscript, and so runs x. */
const test: Classifier = (args) =>
  args.some((word) => mayBecomeOption(word) || word.text === "-v" || word.text === "-R") ? EXECUTE : read();

const jq: Classifier = (args) => {
  const parsed = parseAllowed(args, JQ);
  const [filter, ...files] = parsed?.positionals ?? [];
  if (!parsed || filter?.glob || reachesBeyondInput(filter?.text ?? "")) return EXECUTE;
  return read([...files, ...valuesOf(parsed, "--slurpfile --rawfile").filter((_, index) => index % 2 === 1)]);
};

const command: Classifier = ([first]) => (first?.text === "-v" || first?.text === "-V" ? read() : EXECUTE);

/** Other options change what later commands mean, and without any it prints every variable. */
const set: Classifier = (args) =>
  /^(-[eux]+|(-[eux]+ )?-[eux]*o pipefail)$/.test(texts(args).join(" ")) ? read() : EXECUTE;

const toolcrib: Classifier = ([first]) => (first?.text === "discover" ? read() : EXECUTE);

export const BASICS: Record<string, Classifier> = {
  ...Object.fromEntries(SHOW_NAMES.map((name): [string, Classifier] => [name, () => read()])),
  ...Object.fromEntries(SHOW_CONTENT.map((name): [string, Classifier] => [name, (args) => read(possibleFiles(args))])),
  "[": test,
  command,
  date,
  diff,
  du,
  file: readsPositionals(FILE),
  jq,
  printf,
  set,
  sort: readsPositionals(SORT),
  test,
  toolcrib,
  tree,
  uniq,
};
