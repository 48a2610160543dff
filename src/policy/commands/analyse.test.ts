import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { makeRepository } from "../../../test/support/repository.js";
import { EFFECTS } from "../effects.js";
import { analyseArgv, analyseScript } from "./analyse.js";
import { UNKNOWN_FOLDER } from "./simple-command.js";

const declared = new Map([
  ["acme", [["jobs", "list"]]],
  ["git", [["log"], ["push"], ["lg"]]],
  ["gh", [["cache", "list"]]],
]);
const analyse = (script) => analyseScript(script, declared);
const isRead = ({ parts, doubts }) => doubts.length === 0 && parts.every((part) => part.effect === "read");
const mostSevere = ({ parts }) => EFFECTS[Math.max(...parts.map((part) => EFFECTS.indexOf(part.effect)))];
const lastPart = (script) => analyse(script).parts.at(-1);

/** Commands, one to a line or with ` · ` between them. */
const table = (text) =>
  text.raw[0]
    .trim()
    .split(/\n| · /)
    .map((command) => command.trim());

const LOCAL_READS = table`
  ls -la · ls *.txt · pwd · cd src && ls · echo hi · echo 'a; rm b' · printf '%s\n' a · true · test -f a.txt
  [ -d src ] && ls src · [[ -f a.txt ]] · sleep 0 · seq 3 · cat a.txt · head -n 5 a.txt · tail -3 a.txt · wc -l src/*
  stat a.txt · file a.txt · du -sh . · df -h · tree -L 2 · which git · command -v git · basename a/b · dirname a/b
  realpath a.txt · date +%F · date -u -d yesterday · uname -a · whoami · sort -rn -k2 a.txt · sort a.txt | uniq -c
  uniq a.txt · cut -d: -f1 a.txt · tr a b < a.txt · nl a.txt · diff -u a.txt src/b.ts · cmp a.txt a.txt
  sha256sum a.txt · grep -rn one . · grep -3 -e one --include=*.ts -r src · rg -n one src · rg --files
  rg -g '*.ts' -A3 one · find . -name '*.ts' -not -path './.git/*' · find . -mtime -1 · find . -name -delete
  fd -e ts · jq -r .env c.json · jq --arg a b . c.json · sed -n 1,2p a.txt · sed -n '/one/,/two/p;$p' a.txt
  sed -n -e '1p' -e '3{p;q}' a.txt · sed 's/[a-z]/x/g' a.txt · node --version · git --version · python3 -V
  git status --short · git log --oneline -5 · git log -p -- *.txt · git --no-pager -C src log · git show HEAD:a.txt
  git diff --stat HEAD · git diff --text · git diff --no-ext-diff · git blame -L1,2 a.txt · git ls-files
  git rev-parse --show-toplevel · git grep -n one · git branch · git branch -avv · git branch --show-current
  git branch --list 'f*' · git branch --contains HEAD · git tag · git tag -l 'v*' · git remote -v · git stash list
  git stash show -p · git worktree list · git reflog -5 · git symbolic-ref --short HEAD · git cat-file -p HEAD
  git describe --always · git merge-base HEAD HEAD · LC_ALL=C sort a.txt · env TZ=UTC date · timeout 5 ls · time ls
  ls 2>&1 · ls >/dev/null 2>&1 · (cd src; ls) · { ls; pwd; } · if test -f a.txt; then cat a.txt; fi · ls # ; rm a.txt
  cat <<< hi · bash -c 'ls | wc -l' · set -euo pipefail; ls`;

const SERVICE_READS = table`
  gh pr view 1 --json title -q .title · gh pr list · gh pr diff 1 · gh pr checks · gh -R a/b issue view 2 · gh status
  gh run list -w ci · gh auth status · gh pr view https://github.com/a/b/pull/1 · glab mr view 1 · glab ci status
  acme jobs list --all · gh cache list · git lg`;

const EXECUTES = table`
  rm -rf a · npm test · make · env · printenv · set · set -k · cat /proc/self/environ · ./ls · /bin/ls · sudo ls
  PATH=. ls · env PAGER=x git log · env -C a ls · env -S 'rm a' ls · nohup ls · command time -o a ls · ls $X
  cat "$X" · cat ~root/a · cat {$,}X · cat <<< $X · printf -v PATH x · printf %n PATH · test -v 'a[$(x)]' · [ * ]
  sort -o a b · sort -ro a b · sort --out=a b · sort --compress-program=x a · sort * · sort -k 1* a · uniq a b
  uniq a* · date -s now · date 0101 · file -C · tree -o a · tree -Lo 1 a · rg --pre x a · rg -z a · rg a *
  rg --hostname-bin=x a · find . -delete · find . -fprint a · find . -exec ls {} + · find * -name a · fd -x rm
  fd -Hx rm · jq -n env · jq -n '$ENV.A' · jq -f a · sed -i s/a/b/ a · sed -ni p a · sed -n 'w a' b · sed -n '1e x' a
  sed -n 's/a/b/w c' d · sed s/a/b/e c · sed -n 'p;r a' b · sed -f a b · sed -n -e p -e 'w a' b · xargs cat
  sh -c ls · bash -lc ls · bash a.sh · yarn --version · unknown --version · constructor · toolcrib approve
  git -c core.pager=x log · git --git-dir=a log · git --exec-path=a log · git -p log · git log --output=a
  git log --outp a · git log -S -- --output=a · git diff --ext-diff · git diff * · git log --help · git grep -nOx a
  git cat-file --text HEAD:a · git log --format=%G? · git config user.name · git config --list · git branch a
  git branch -d a · git branch -v a · git branch --sort refname a · git tag v1 · git tag -d v1 · git stash
  git remote add a b · git remote -v add a b · git remote show origin · git reflog --all write · git fetch
  git symbolic-ref HEAD a · git commit -m a · git checkout main · git checkout -b fix/a.ts · git switch -c feature
  git restore --staged a · git clean -nd · git reset HEAD~ · gh pr view --web · gh pr view -cw · gh auth token
  gh auth status -t · gh auth status --show-token · gh pr list --json id --jq env · gh pr view -R a.invalid/b/c
  gh api user · gh pr checkout 1 · gh variable list · acme jobs run · acme jobs · ./acme jobs list · npm run publish`;

const PUBLISHES = table`
  git push · git push -u origin a · /usr/bin/git -C a push · sudo -u a git push · timeout 5 git push · git push $X
  git -c a=b push · gh pr create -f · gh pr comment 1 -b a · gh -R a/b pr review 1 · gh issue close 1 · glab mr note 1
  gh release create v1 · gh api -X POST a · gh api a -f b=c · gh api --method=patch a · npm publish · yarn npm publish
  pnpm -r publish · cargo +nightly publish · docker push a · docker image push a · sh -c 'git push' · eval git push
  echo $(git push) · xargs -n1 git push · find . -exec git push \; · cat <(git push) · A=$(git push) ls
  env -S 'git push' · env -S'-i A=b git' push · env --split-string='git\_push' · env -u A -S "sh -c 'git push'"`;

const DESTROYS = table`
  git push -f · git push -uf origin a · git push --force-with-lease=a · git push --forc · git push origin +a
  git push origin :a · git push --delete origin a · git push --mirror · git reset --hard · git clean -fdx
  git checkout . · git checkout -- a · git checkout HEAD a · git checkout -f a · git checkout src/a.ts · git restore a
  git restore -SW a · git switch --discard-changes a · git stash drop · git stash clear · git branch -D a
  git branch -df a · gh pr merge 1 · gh pr --body view merge · glab mr merge · gh repo delete a · gh api -XDELETE a
  terraform apply · terraform -chdir=a destroy · kubectl delete pod a · kubectl -n a delete pod b`;

const DOUBTED = table`
  ls > a · ls >> a · ls &> a · ls >& a · ls <> a · > a · { ls; } > a · ls {fd}>/dev/null · cat < /dev/tcp/a.invalid/1
  cat < $X · ls() { pwd; } · alias ls=x · eval ls · source a · . a · PATH=. · export A=b · command export A=b
  echo $(ls) · echo $((1)) · cat <(ls) · ((a=1)) · [[ a -eq 1 ]] · [[ -n $A ]] · for PATH in .; do ls; done
  cd $X · cd - · cd a* · git -C $X log · pushd · pushd +1 · popd · while true; do cd a; done · coproc ls · hash -p a ls`;

const OPAQUE = table`echo 'a · ls ) · if ls · ls && · $X a · l? · $(which ls) · bash -c "$X" · echo $(ls ;;)`;

describe("effects", () => {
  test.each([...LOCAL_READS, "toolcrib discover --json", "cat <<'E'\n$(rm a)\nE"])("%s is a local read", (script) => {
    const line = analyse(script);
    expect(isRead(line)).toBe(true);
    expect(line.parts.some((part) => part.network || part.outside || !part.plain)).toBe(false);
  });

  test.each(SERVICE_READS)("%s is a read that asks a service", (script) => {
    expect(analyse(script)).toMatchObject({ doubts: [], parts: [{ effect: "read", network: true }] });
  });

  test.each(EXECUTES)("%s executes", (script) => {
    expect(mostSevere(analyse(script))).toBe("execute");
  });

  describe.each([
    ["publish", PUBLISHES],
    ["destructive", DESTROYS],
  ])("%s", (effect, scripts) => {
    test.each(scripts)("%s", (script) => {
      expect(analyse(script).parts).toContainEqual(expect.objectContaining({ effect, outside: true }));
    });
  });

  test.each([...DOUBTED, "echo `ls`", "echo ${a:=b}", "cat <<E\n$(ls)\nE"])("%s raises a doubt", (script) => {
    expect(analyse(script)).toMatchObject({ opaque: false, doubts: expect.arrayContaining([expect.any(String)]) });
  });

  test.each([...OPAQUE, "ls\0"])("%j is opaque", (script) => {
    expect(analyse(script)).toMatchObject({ opaque: true, doubts: expect.arrayContaining([expect.any(String)]) });
  });

  test.each([
    ["length", "a".repeat(128 * 1024 + 1)],
    ["substitutions", `${"echo $(".repeat(10_000)}${")".repeat(10_000)}`],
    ["subshells", `${"( ".repeat(20_000)}ls${" )".repeat(20_000)}`],
    ["wrappers", `${"env ".repeat(30_000)}ls`],
    ["evals", `${"eval ".repeat(20_000)}ls`],
    ["folders", "cd a && ".repeat(15_000).concat("ls")],
  ])("absurd %s make a line opaque", (_, script) => {
    expect(analyse(script).opaque).toBe(true);
  });
});

describe("parts", () => {
  test.each([
    ["cat .env 'a b'", [".env", "a b"]],
    ["ls .env", []],
    ["echo .env", []],
    ["tr a b < .env", [".env"]],
    ["{ cat; } < .env", [".env"]],
    ["grep .env a", ["a"]],
    ["grep -e a .env", [".env"]],
    ["grep -if.env a", ["a", ".env"]],
    ["grep --file=.env a", ["a", ".env"]],
    ["grep -r a", ["."]],
    ["rg -A 3 a", ["."]],
    ["sed -n 1p .env", [".env"]],
    ["jq --rawfile a .env . b", ["b", ".env"]],
    ["git show HEAD:.env", ["HEAD:.env", ".env"]],
    ["cp ~/.ssh/id_rsa a", ["~/.ssh/id_rsa", "a"]],
    ["node --env-file=.env a", [".env", "a"]],
    ["curl -d @.env", ["@.env", ".env"]],
  ])("%s has the operands %j", (script, operands) => {
    expect(lastPart(script).operands.map(({ text }) => text)).toEqual(operands);
  });

  test.each([
    ["cd a && ls", ["a"]],
    ["cd a; ls", [".", "a"]],
    ["cd a || ls", ["."]],
    ["(cd a); ls", ["."]],
    ["cd a && git -C ../b log", ["b"]],
    ["cd && cd .. && ls", ["~/.."]],
    ["cd /a && bash -c 'cd b && ls'", ["/a/b"]],
    ["pushd a >/dev/null && ls", ["a"]],
    ["pushd a && make && popd && ls", ["."]],
    ['D=/a; cd "$D/b" && ls', ["/a/b"]],
    ["export D=/a && E=${D}/b && git -C $E log", ["/a/b"]],
    ["cd $HOME/a && ls", ["~/a"]],
    ['R=$(git rev-parse --show-toplevel); cd "$R" && ls', ["."]],
  ])("%s ends in %j", (script, folders) => {
    expect(lastPart(script).folders).toEqual(folders);
    expect(analyse(script).doubts).not.toContain(UNKNOWN_FOLDER);
  });

  test.each(table`
    D=a; D=b; cd $D · D=a; read D; cd $D · D=a; D+=b; cd $D · D=a; for D in b; do cd $D; done · D=$(ls); cd $D
    D=a cd $D · D='a b'; cd $D · D=a; cd $DD · D=a; cd $D* · HOME=$A; cd $HOME · D=-; cd $D · D=; cd $D`)(
    "%s leads to a folder that is not known",
    (script) => {
      expect(analyse(script).doubts).toContain(UNKNOWN_FOLDER);
    },
  );

  test.each([
    ["grep a b", undefined],
    ["grep -r a", "everything"],
    ["grep -r --include='*.ts' a", "source"],
    ["grep -r --include='*.ts' --include='*.env' a", "everything"],
    ["grep -r --exclude=b --include='*.ts' a", "everything"],
    ["rg a", "visible"],
    ["rg -g '*.{ts,js}' a", "unignored"],
    ["git grep a", "unignored"],
    ["rg -g '*' a", "everything"],
    ["rg -uu a", "everything"],
    ["git diff --no-index a b", "everything"],
  ])("%s searches %s", (script, searches) => {
    expect(lastPart(script).searches).toBe(searches);
  });

  test.each([
    ["git commit -m a", true],
    ["git fetch", true],
    ["gh pr checkout 1", true],
    ["git log --output=a", undefined],
    ["npm test", undefined],
  ])("%s has outside: %s", (script, outside) => {
    expect(lastPart(script).outside).toBe(outside);
  });

  test.each(table`./a · A=b a · sudo a · a $B · xargs a · env -i a`)("%s is not plain", (script) => {
    expect(lastPart(script).plain).toBe(false);
  });

  test("wrappers leave the words, and stay among the spellings", () => {
    expect(lastPart("CI=1 timeout 5 npm 'test'")).toMatchObject({ words: ["npm", "test"], plain: true });
    const { spellings } = lastPart("sudo /usr/bin/git -C a push");
    expect(spellings).toContainEqual(["git", "push"]);
    expect(spellings).toContainEqual(["sudo", "/usr/bin/git", "-C", "a", "push"]);
  });

  test("only an unquoted pattern is a glob", () => {
    expect(lastPart("cat .e* '.f*' .{a,b}").operands.map(({ glob }) => glob)).toEqual([true, false, true]);
  });

  test("a redirection is recorded in the folder where the shell opens it", () => {
    const writes = [{ text: "b", glob: false }];
    expect(analyse("git -C a log > b").parts).toContainEqual(expect.objectContaining({ folders: ["."], writes }));
  });

  test("an argument list is not expanded, but a shell in it is followed", () => {
    expect(isRead(analyseArgv(["rg", "$(a); *", "b"], declared))).toBe(true);
    expect(mostSevere(analyseArgv(["sh", "-c", "ls; git push"], declared))).toBe("publish");
    expect(analyseArgv([], declared).opaque).toBe(true);
  });
});

describe("properties", () => {
  const settings = { seed: 20_240_611, numRuns: 2000 };
  const others = [...EXECUTES, ...PUBLISHES, ...DESTROYS, ...DOUBTED];

  test("any text is analysed, and an opaque line says why", () => {
    const words = [...LOCAL_READS, ...others].flatMap((script) => script.split(" "));
    const token = fc.oneof(fc.constantFrom(...words), fc.constantFrom(..."\n\\'\"`$(){}<>|&;#"), fc.string());
    const property = fc.property(fc.array(token), fc.constantFrom(" ", ""), (tokens, separator) => {
      for (const line of [analyse(tokens.join(separator)), analyseArgv(tokens, declared)]) {
        expect(line.doubts).not.toContain("is too involved to analyse");
        expect(!line.opaque || line.doubts.length > 0).toBe(true);
      }
    });
    fc.assert(property, settings);
  });

  test("a read joined to anything else is not a read", () => {
    const operators = [";", "&&", "||", "|", "|&", "&", "\n"];
    const joins = [
      ...operators.flatMap((operator) => [(a, b) => `${a} ${operator} ${b}`, (a, b) => `${b} ${operator} ${a}`]),
      ...["$(%)", '"$(%)"', "`%`", "<(%)", ">(%)", "${a:-$(%)}", "<<< $(%)", "<<E\n$(%)\nE", "; (%)", "; { %; }"].map(
        (form) => (a, b) => `${a} ${form.replace("%", () => b)}`,
      ),
      (a, b) => `if ${a}; then ${b}; fi`,
      (a, b) => `case a in a) ${a};; *) ${b};; esac`,
    ];
    const reads = fc.constantFrom(...LOCAL_READS.filter((script) => !script.includes("#")));
    const property = fc.property(reads, fc.constantFrom(...others), fc.constantFrom(...joins), (a, b, join) => {
      expect(isRead(analyse(join(a, b)))).toBe(false);
    });
    fc.assert(property, settings);
  });
});

test("the local reads change nothing when bash runs them", () => {
  const repository = makeRepository({ "a.txt": "one\ntwo\n", "src/b.ts": "one\n", "c.json": "{}\n" });
  repository.write("a.txt", "stashed\n");
  repository.git("stash");
  repository.write("a.txt", "two\none\n");
  repository.write("untracked.txt", "three\n");
  // Git refreshes the timestamps in its index as it reads, so that one file is compared by its entries.
  const snapshot = () => ({
    index: repository.git("ls-files", "--stage"),
    files: readdirSync(repository.root, { recursive: true })
      .filter((path) => path !== ".git/index")
      .sort()
      .map((path) => {
        const stats = statSync(repository.path(path));
        return [path, stats.mode, stats.isFile() && [stats.mtimeMs, readFileSync(repository.path(path), "base64")]];
      }),
  });
  const before = snapshot();
  const NOT_INSTALLED = 127;
  for (const script of LOCAL_READS) {
    const { status } = spawnSync("bash", ["-c", script], { cwd: repository.root, stdio: "ignore" });
    expect([0, 1, NOT_INSTALLED], script).toContain(status);
    expect(snapshot(), script).toEqual(before);
  }
  execFileSync("bash", ["-c", "sort -o a.txt a.txt"], { cwd: repository.root });
  expect(snapshot()).not.toEqual(before);
});
