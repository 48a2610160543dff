import { grammar } from "./options.js";

// The options with which git's subcommands only read, from git's manual and `git SUBCOMMAND -h`. Left out on purpose:
// those that write a file (--output), run a program (--ext-diff, --textconv, --filters, --show-signature,
// --remerge-diff, --alternate-refs, --help), or show objects that are named on stdin (--stdin, --batch).

const DIFF = `
  -p -u -s -t -z -a -b -w -D -R -W -U? -X? -B? -M? -C? -l= -S= -G= -O= -I= --patch --no-patch --unified --raw
  --patch-with-raw --patch-with-stat --stat --stat-width= --stat-name-width= --stat-graph-width= --stat-count= --numstat
  --shortstat --dirstat --dirstat-by-file --cumulative --compact-summary --summary --name-only --name-status --check
  --binary --full-index --abbrev --no-abbrev --color --no-color --color-words --color-moved --no-color-moved
  --color-moved-ws= --word-diff --word-diff-regex= --ws-error-highlight= --src-prefix= --dst-prefix= --line-prefix=
  --no-prefix --default-prefix --output-indicator-new= --output-indicator-old= --output-indicator-context=
  --inter-hunk-context= --function-context --break-rewrites --find-renames --find-copies --find-copies-harder
  --no-renames --irreversible-delete --minimal --patience --histogram --anchored= --diff-algorithm= --indent-heuristic
  --no-indent-heuristic --ignore-all-space --ignore-space-change --ignore-space-at-eol --ignore-cr-at-eol
  --ignore-blank-lines --ignore-matching-lines= --relative --no-relative --text --exit-code --quiet --no-ext-diff
  --no-textconv --ignore-submodules --submodule --pickaxe-all --pickaxe-regex --find-object= --diff-filter= --skip-to=
  --rotate-to= --ita-invisible-in-index`;

const REVISIONS = `
  -# -n= -i -E -F -P -g --max-count= --skip= --since= --after= --since-as-filter= --until= --before= --author=
  --committer= --grep= --grep-reflog= --all-match --invert-grep --regexp-ignore-case --basic-regexp --extended-regexp
  --fixed-strings --perl-regexp --remove-empty --merges --no-merges --min-parents --max-parents --first-parent
  --exclude-first-parent-only --not --all --branches --tags --remotes --glob= --exclude= --reflog --walk-reflogs
  --single-worktree --ignore-missing --cherry --cherry-mark --cherry-pick --left-only --right-only --left-right --merge
  --boundary --simplify-by-decoration --simplify-merges --show-pulls --full-history --dense --sparse --ancestry-path
  --date-order --author-date-order --topo-order --reverse --no-walk --do-walk --pretty --format --oneline
  --abbrev-commit --no-abbrev-commit --encoding= --expand-tabs --no-expand-tabs --notes --no-notes --show-notes
  --no-show-signature --relative-date --date= --parents --children --graph --show-linear-break`;

const LOG = `${DIFF} ${REVISIONS}
  -q -m -c -r -L= --cc --root --follow --decorate --no-decorate --decorate-refs= --decorate-refs-exclude=
  --clear-decorations --source --mailmap --no-mailmap --use-mailmap --full-diff --log-size --diff-merges=
  --no-diff-merges --combined-all-paths`;

const COMPARISON = `${DIFF} -0 -1 -2 -3 -c -m -q -r --cc --base --ours --theirs --cached --merge-base`;

const BLAME = `
  -b -c -e -f -l -n -p -s -t -w -C? -M? -L= --incremental --root --show-stats --show-name --show-number --show-email
  --porcelain --line-porcelain --ignore-rev= --ignore-revs-file= --color-lines --color-by-age --contents= --abbrev
  --date= --since= --reverse --first-parent --no-progress`;

const REF_FILTERS = `
  --contains= --no-contains= --merged= --no-merged= --points-at= --sort= --format= --color --no-color --ignore-case
  --omit-empty`;
const LISTING = `${REF_FILTERS} -l -i --list --column --no-column`;

export const GIT_OPTIONS = {
  annotate: grammar(BLAME),
  blame: grammar(BLAME),
  branch: grammar(`${LISTING} -a -r -v --all --remotes --verbose --show-current --abbrev --no-abbrev`),
  "cat-file": grammar("-e -p -t -s --batch-check --batch-all-objects --unordered --buffer"),
  "check-attr": grammar("-a -z --all --cached --stdin --source="),
  "check-ignore": grammar("-q -v -z -n --quiet --verbose --stdin --non-matching --no-index"),
  cherry: grammar("-v --verbose --abbrev"),
  "count-objects": grammar("-v -H --verbose --human-readable"),
  describe: grammar(`
    --contains --all --tags --long --first-parent --abbrev --exact-match --candidates= --match= --exclude= --always
    --dirty --broken`),
  diff: grammar(`${COMPARISON} --staged --no-index`),
  "diff-files": grammar(COMPARISON),
  "diff-index": grammar(COMPARISON),
  "diff-tree": grammar(`${LOG} -v --merge-base --no-commit-id --always`),
  "for-each-ref": grammar(`${REF_FILTERS} -s -p --shell --perl --python --tcl --count= --exclude= --include-root-refs`),
  log: grammar(LOG),
  "ls-files": grammar(`
    -z -t -v -f -c -d -m -o -i -s -k -u -x= -X= --cached --deleted --modified --others --ignored --stage --killed
    --unmerged --directory --no-empty-directory --eol --exclude= --exclude-from= --exclude-standard --full-name
    --recurse-submodules --error-unmatch --with-tree= --abbrev --debug --deduplicate --sparse --format=`),
  "ls-tree": grammar(`
    -d -r -t -z -l --long --name-only --name-status --object-only --full-name --full-tree --format= --abbrev`),
  "merge-base": grammar("-a --all --octopus --independent --is-ancestor --fork-point"),
  "name-rev": grammar("--name-only --tags --refs= --exclude= --all --annotate-stdin --no-undefined --always"),
  notes: new Map<string, string>(),
  "range-diff": grammar(`${DIFF} --creation-factor= --no-dual-color --notes --no-notes --left-only --right-only`),
  "remote get-url": grammar("--push --all"),
  "rev-list": grammar(`${REVISIONS}
    --count --quiet --objects --no-object-names --disk-usage --filter --missing --header --no-commit-header --timestamp
    --abbrev --max-age= --min-age=`),
  "rev-parse": grammar(`
    -q --quiet --verify --short --abbrev-ref --symbolic --symbolic-full-name --revs-only --no-revs --default= --sq --not
    --all --branches --tags --remotes --glob --exclude --disambiguate --path-format --git-dir --git-common-dir
    --absolute-git-dir --git-path= --resolve-git-dir= --show-toplevel --show-cdup --show-prefix --show-object-format
    --show-superproject-working-tree --is-inside-git-dir --is-inside-work-tree --is-bare-repository
    --is-shallow-repository --local-env-vars`),
  shortlog: grammar(`${REVISIONS} -c -n -s -e -w? --committer --numbered --summary --email --group=`),
  "show-branch": grammar(`
    -a -r -g? --all --remotes --color --no-color --more --list --no-name --current --sha1-name --merge-base
    --independent --topo-order --date-order --topics --sparse --reflog`),
  "show-ref": grammar(`
    -d -q -s? --tags --heads --branches --head --exists --verify --dereference --hash --abbrev --quiet`),
  "stash show": grammar(`${DIFF} --include-untracked --only-untracked`),
  status: grammar(`
    -v -s -b -z -u? -M? --verbose --short --branch --show-stash --ahead-behind --no-ahead-behind --porcelain --long
    --null --untracked-files --ignored --ignore-submodules --column --no-column --renames --no-renames --find-renames`),
  "submodule status": grammar("--cached --recursive"),
  "symbolic-ref": grammar("-q --quiet --short"),
  tag: grammar(`${LISTING} -n?`),
  version: grammar("--build-options"),
  "worktree list": grammar("-v -z --porcelain --verbose"),
};
