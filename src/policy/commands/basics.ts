import { type Classifier, EXECUTE, possibleFiles, read } from "./classification.js";
import { type Grammar, grammar, list, mentions, parseAllowed, valuesOf } from "./options.js";
import { mayBecomeOption, texts } from "./word.js";

/** Programs that, whatever their options, never write, run another program or show a file's content. */
const SHOW_NAMES = list(`
  ls pwd cd pushd popd echo true false : sleep seq stat df which type basename dirname realpath readlink
  uname whoami id nproc tr`);

/** Programs that may show a file's content but, whatever their options, never write or run another program. */
const SHOW_CONTENT = list(`
  cat head tail wc cut nl cmp comm paste tac rev fold column od
  cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum`);

export const SORT = grammar(`
  -b -c -C -d -f -g -h -i -M -m -n -R -r -s -u -V -z -k= -t= -S= --key= --field-separator= --check --reverse --unique
  --numeric-sort --general-numeric-sort --human-numeric-sort --version-sort --month-sort --ignore-case --stable
  --ignore-leading-blanks --dictionary-order --zero-terminated`);

export const UNIQ = grammar(`
  -c -d -D -i -u -z -f= -s= -w= --count --repeated --unique --ignore-case --skip-fields= --skip-chars= --check-chars=`);

export const DATE = grammar(
  "-u -R -I? -d= -r= --utc --universal --iso-8601 --rfc-3339= --rfc-email --date= --reference=",
);

export const FILE = grammar(
  "-b -i -I -L -h -k -N --brief --mime --mime-type --mime-encoding --dereference --extension",
);

const TREE = grammar(`
  -a -d -f -i -l -x -p -s -h -u -g -D -F -C -n -q -N -Q -r -t -c -v -U -J -L= -I= -P= --dirsfirst --filesfirst
  --gitignore --noreport --prune --du --si --matchdirs --ignore-case --filelimit= --charset= --sort=`);

/** `-l` is left out, because it runs the program `pr`. */
export const DIFF = grammar(`
  -a -b -B -c -d -e -E -i -n -N -p -q -r -s -t -T -u -w -y -Z -C= -U= -W= -F= -I= -x= -X= --normal --brief --context
  --unified --report-identical-files --side-by-side --width= --left-column --suppress-common-lines --show-c-function
  --label= --expand-tabs --recursive --no-dereference --new-file --exclude= --exclude-from= --from-file= --to-file=
  --ignore-case --ignore-tab-expansion --ignore-trailing-space --ignore-space-change --ignore-all-space
  --ignore-blank-lines --ignore-matching-lines= --text --strip-trailing-cr --minimal --color --line-format=
  --old-line-format= --new-line-format= --unchanged-line-format=`);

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

/** uniq writes to its second file. BSD's uniq treats any word after the first file, even an option, as that file. */
const uniq: Classifier = (args) => {
  const files = parseAllowed(args, UNIQ)?.positionals;
  return files?.every((file) => !file.glob && file === args.at(-1)) ? read(files) : EXECUTE;
};

/** `date +%F` only prints. An argument without the `+` sets the clock. */
const date: Classifier = (args) =>
  parseAllowed(args, DATE)?.positionals.every(({ text }) => text.startsWith("+")) ? read() : EXECUTE;

/**
 * In `tree -Lo 1 x`, both `-L` and `-o` take the following words, and `-o` writes a file. getopt would read the `o` as
 * the value of `-L`, so an option that takes a value must end its word. Only `-L2` is safe to allow.
 */
const tree: Classifier = (args) =>
  parseAllowed(args, TREE) && !args.some(({ text }) => /^-\w*([IP].|L(?!\d*$))/.test(text)) ? read() : EXECUTE;

/** With `--files0-from FILE`, du's error messages quote the content of FILE. */
const du: Classifier = (args) => read(mentions(args, "--files0-from") ? possibleFiles(args) : []);

/** Given folders, diff prints the content of the files in them. */
const diff: Classifier = (args) =>
  parseAllowed(args, DIFF) ? { ...read(possibleFiles(args)), searches: "everything" } : EXECUTE;

/** Both `printf -v` and the `%n` format assign to a variable, which could be PATH. */
const printf: Classifier = (args) => {
  const format = args[0]?.text === "--" ? args[1] : args[0];
  if (!format || format.glob || args[0]?.text.startsWith("-v")) return EXECUTE;
  return /%[-+ #'\d.*hjlLtz]*n/.test(format.text.replaceAll("%%", "")) ? EXECUTE : read();
};

/** `test -v 'a[$(x)]'` evaluates the subscript, and so runs `x`. */
const test: Classifier = (args) =>
  args.some((word) => mayBecomeOption(word) || word.text === "-v" || word.text === "-R") ? EXECUTE : read();

const jq: Classifier = (args) => {
  const parsed = parseAllowed(args, JQ);
  const [filter, ...files] = parsed?.positionals ?? [];
  if (!parsed || filter?.glob || reachesBeyondInput(filter?.text ?? "")) return EXECUTE;
  return read([...files, ...valuesOf(parsed, "--slurpfile --rawfile").filter((_, index) => index % 2 === 1)]);
};

const command: Classifier = ([first]) => (first?.text === "-v" || first?.text === "-V" ? read() : EXECUTE);

/**
 * Only `set -eux` and `set -o pipefail` are reads. Other options change what later commands mean, and a bare `set`
 * prints every variable.
 */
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
