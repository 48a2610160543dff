import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { makeFolder, makeRepository } from "../../../test/support/repository.js";
import { which } from "../../base/process/which.js";
import { analyseScript } from "./analyse.js";
import { DATE, DIFF, FILE, SORT, UNIQ } from "./basics.js";
import { GH_READS, GLAB_READS } from "./forge-options.js";
import { GIT_READS } from "./git-reads.js";
import { GIT_GREP, GREP, RG } from "./grep.js";
import { XARGS } from "./nested.js";
import { SED } from "./sed.js";

const partsOf = (script) => analyseScript(script, new Map()).parts;
const effectsOf = (script) => partsOf(script).map(({ effect }) => effect);

/** Commands, one to a line or with ` · ` between them. */
const table = (text) =>
  text.raw[0]
    .trim()
    .split(/\n| · /)
    .map((command) => command.trim());

const GIT = table`
  git log --oneline -20 --stat · git log --graph --decorate --all -n 5 · git log -n5 --format='%h %an %+s' --date=short
  git log --since '2 weeks ago' --author=a --no-merges · git log -S one -p -- a.txt · git log --grep=--force -i
  git log --follow -M50% --name-status a.txt · git log -L1,1:a.txt · git log --pretty=format:%H --reverse HEAD
  git show --stat -s HEAD · git show --name-only --format= · git diff -U0 -w --cached · git diff --staged --word-diff
  git diff --name-only --diff-filter=ACM HEAD · git diff --quiet --exit-code · git diff --check · git status -sb -uall
  git status --porcelain=v2 --ignored · git blame -w -C -L 1,1 a.txt · git shortlog -sne HEAD · git ls-tree -rl HEAD
  git rev-list --left-right --count HEAD...HEAD · git rev-parse --abbrev-ref HEAD · git rev-parse --short=8 HEAD
  git ls-files -co --exclude-standard · git describe --tags --always --abbrev=0 · git show-ref --heads
  git for-each-ref --sort=-committerdate --format='%(refname)' · git branch --sort=-committerdate · git branch --merged
  git branch --sort -committerdate · git diff-tree --no-commit-id --name-only -r HEAD · git check-ignore -v a.txt
  git stash list --date=relative · git reflog show --date=iso -3 · git worktree list --porcelain · git count-objects -vH
  git merge-base --is-ancestor HEAD HEAD · git submodule status --recursive · git cat-file -t HEAD`;

const OTHER_READS = table`
  gh run list -a --json name -q '.[].name' · gh run view 1 -a 2 --log-failed · gh pr list --json title -q .[].title
  gh pr list -S -label:bug · gh issue list -A me -s open · gh pr checks --watch · gh status -o acme · gh pr view --help
  glab issue list -A · glab mr list -M -P 5 · glab ci list -s failed · tree -aL 2 -I dist · tree -L2 · diff -ruN a b
  diff -U 5 a b · timeout --verbose 5 ls · stdbuf --output L ls · grep --context=3 a b`;

const NOT_READS = table`
  gh run list --json name -a -q env.GH_TOKEN · gh workflow list --json name -aq env · gh run list --jq={env,} --json a
  gh pr view -c -q=env --json id · gh issue list -A -R a.invalid/b/c · glab issue list -A -R a.invalid/b/c
  glab issue list -A --jq env · glab mr view -s -w · gh repo view -b a -w · gh auth status -at · gh auth status -h a
  gh pr view --new · gh run list -Z · gh pr diff --json a · glab mr list --new · gh issue list -q . --per-page 5
  git log --format=%+GG · git log --pretty=%-GS · git show '--format=% GK' · git log --format=%{G,}G
  git shortlog --group=format:%GS · git for-each-ref --sort=signature:grade · git tag --format '%(*signature)'
  git branch --sort=-signature · git log --diff-merges r · git log --alternate-refs · git cat-file --batch
  git show --stdin · git stash list -- --output=a · git stash list -- * · git log --grep -q -S --output=a
  tree -Pa -I --fromfile .env · diff -l a b · diff --new a b · command time -o a ls`;

const PUSHES = table`
  sudo -T 5 git push · sudo --prompt a git push · doas -C a git push · /usr/bin/time -f %e git push · env - git push
  stdbuf --output L git push · xargs --process-slot-var A git push · bash +e -c 'git push' · fd -Hx git push
  fd --exec=git push · sh +o errexit -c 'git push'`;

test.each([...GIT, ...OTHER_READS])("%s is a read", (script) => {
  expect(effectsOf(script)).toEqual(["read"]);
});

test.each(NOT_READS)("%s is not a read", (script) => {
  expect(effectsOf(script)).toEqual(["execute"]);
});

test.each(PUSHES)("%s is seen to push", (script) => {
  expect(effectsOf(script)).toContain("publish");
});

test("an unknown option is not a read in any subcommand of git, gh or glab", () => {
  const commands = [
    ...[...GIT_READS.keys(), "stash list", "stash show", "worktree list", "notes show"].map((name) => `git ${name}`),
    ...[...GH_READS.keys()].map((name) => `gh ${name}`),
    ...[...GLAB_READS.keys()].map((name) => `glab ${name}`),
  ];
  expect(commands.filter((command) => effectsOf(`${command} --brand-new`).includes("read"))).toEqual([]);
});

test.each([
  ["grep -r --context 3 DB", "."],
  ["grep --context DB .env", ".env"],
  [String.raw`git grep -e a --and \( -e b --or -e c \)`, "."],
])("%s may read %s", (script, file) => {
  expect(partsOf(script)[0].operands.map(({ text }) => text)).toContain(file);
});

test("git accepts the everyday reads", () => {
  const { root } = makeRepository({ "a.txt": "one\n" });
  const fails = (script) => spawnSync("bash", ["-c", script], { cwd: root, stdio: "ignore" }).status > 1;
  expect(GIT.filter(fails)).toEqual([]);
});

// The messages below are those of GNU's programs.
describe.runIf(process.platform === "linux")("the installed program agrees on which options take a value", () => {
  const tables = [
    ...Object.entries({ grep: GREP, rg: RG, sort: SORT, uniq: UNIQ, date: DATE, diff: DIFF, file: FILE, sed: SED }),
    ...Object.entries({ xargs: XARGS, "git grep": GIT_GREP }),
    ...[...GH_READS].map(([name, known]) => [`gh ${name}`, known]),
    ...[...GLAB_READS].map(([name, known]) => [`glab ${name}`, known]),
  ];
  for (const [command, known] of tables) {
    const [program, ...subcommand] = command.split(" ");
    test.runIf(which(program, { cwd: "." }))(command, () => {
      const { root } = program === "git" ? makeRepository() : makeFolder();
      const env = { PATH: process.env.PATH, HOME: root, GH_TELEMETRY: "false", GLAB_SEND_TELEMETRY: "false" };
      const wrong = [...known].filter(([option, kind]) => {
        if (option === "-#") return false;
        // The program stops at the first unknown option that it sees. That is the second one if `option` takes a value.
        const { stderr } = spawnSync(program, [...subcommand, option, "--first-probe", "--second-probe"], {
          cwd: root,
          env: { ...env, GH_NO_UPDATE_NOTIFIER: "1", GLAB_CHECK_UPDATE: "false" },
          encoding: "utf8",
        });
        const [, refused] =
          /(?:unknown|unrecognized|invalid) (?:shorthand )?(?:option|flag)\W+([\w-]+)/i.exec(stderr) ?? [];
        const isNotInThisVersion = refused !== undefined && !refused.endsWith("-probe");
        return !isNotInThisVersion && (refused !== "first-probe") !== (kind === "=");
      });
      expect(wrong).toEqual([]);
    });
  }
});
