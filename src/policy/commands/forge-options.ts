import { type Grammar, grammar } from "./options.js";

const grammars = (table: Record<string, string>) =>
  new Map(Object.entries(table).map(([name, options]): [string, Grammar] => [name, grammar(`${options} --help`)]));

const REPO = "-R= --repo=";
const WEB = "-w --web";
const JSON_OUTPUT = "--json= -q= --jq= -t= --template=";
const LIST = `${JSON_OUTPUT} -L= --limit=`;
const SEARCH = `${REPO} ${LIST} ${WEB}
  --app= -a= --assignee= -A= --author= -l= --label= -S= --search= -s= --state=`;

/**
 * The read-only subcommands of `gh`, with the options in their `--help`. One letter can differ between them: `-a` takes
 * a value in `run view`, and none in `run list`. Subjects that can show secrets, such as `variable`, are left out.
 */
export const GH_READS = grammars({
  "auth status": "-a --active -h= --hostname= --json= --jq= --template= -t --show-token",
  "issue list": `${SEARCH} --mention= -m= --milestone= --type=`,
  "issue status": `${REPO} ${JSON_OUTPUT}`,
  "issue view": `${REPO} ${JSON_OUTPUT} ${WEB} -c --comments`,
  "label list": `${REPO} ${LIST} ${WEB} --order= --sort= -S= --search=`,
  "pr checks": `${REPO} ${JSON_OUTPUT} ${WEB} --fail-fast -i= --interval= --required --watch`,
  "pr diff": `${REPO} ${WEB} --color= -e= --exclude= --name-only --patch`,
  "pr list": `${SEARCH} -B= --base= -d --draft -H= --head=`,
  "pr status": `${REPO} ${JSON_OUTPUT} -c --conflict-status`,
  "pr view": `${REPO} ${JSON_OUTPUT} ${WEB} -c --comments`,
  "release list": `${REPO} ${LIST} --exclude-drafts --exclude-pre-releases -O= --order=`,
  "release view": `${REPO} ${JSON_OUTPUT} ${WEB}`,
  "repo list": `${LIST} --archived --no-archived --fork --source -l= --language= --topic= --visibility=`,
  "repo view": `${JSON_OUTPUT} ${WEB} -b= --branch=`,
  "run list": `${REPO} ${LIST}
    -a --all -b= --branch= -c= --commit= --created= -e= --event= -s= --status= -u= --user= -w= --workflow=`,
  "run view": `${REPO} ${JSON_OUTPUT} ${WEB} -a= --attempt= --exit-status -j= --job= --log --log-failed -v --verbose`,
  status: "-e= --exclude= -o= --org=",
  "workflow list": `${REPO} ${LIST} -a --all`,
  "workflow view": `${REPO} ${WEB} -r= --ref= -y --yaml`,
});

const OUTPUT = "-F= --output=";
const PAGES = "-p= --page= -P= --per-page=";
const DISCUSSION = `${REPO} ${OUTPUT} ${PAGES} ${WEB} -c --comments -s --system-logs`;
const FILTERS = `${REPO} ${PAGES}
  -A --all -a= --assignee= --author= -c --closed -g= --group= -l= --label= --not-label= -m= --milestone= --search=
  --order= --sort=`;

/** The same for `glab`. */
export const GLAB_READS = grammars({
  "auth status": "-a --all --hostname= -t --show-token",
  "ci list": `${REPO} ${OUTPUT} ${PAGES}
    -n= --name= -o= --order= -r= --ref= --scope= --sha= --sort= --source= -s= --status= -a= --updated-after= -b=
    --updated-before= -u= --username= -y --yaml-errors`,
  "ci status": `${REPO} ${OUTPUT} -b= --branch= -c --compact -l --live`,
  "issue list": `${FILTERS}
    -C --confidential -e= --epic= --in= -t= --issue-type= -i= --iteration= --not-assignee= --not-author= -O= --output=
    -F= --output-format= -s=`,
  "issue view": DISCUSSION,
  "label list": `${REPO} ${OUTPUT} ${PAGES} -g= --group=`,
  "mr diff": `${REPO} --color= --raw`,
  "mr list": `${FILTERS} ${OUTPUT}
    --created-after= --created-before= --deployed-after= --deployed-before= -d --draft --not-draft --environment= -M
    --merged -o= -r= --reviewer= -S= -s= --source-branch= -t= --target-branch=`,
  "mr view": `${DISCUSSION} --resolved --unresolved`,
  "release list": `${REPO} ${OUTPUT} ${PAGES}`,
  "release view": `${REPO} ${OUTPUT} ${WEB}`,
  "repo list": `${OUTPUT} ${PAGES}
    -a --all --archived -g= --group= -G --include-subgroups --member -m --mine -o= --order= -s= --sort= --starred -u=
    --user=`,
  "repo view": `${OUTPUT} ${WEB} -b= --branch=`,
});
