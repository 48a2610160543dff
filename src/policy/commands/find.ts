import { type Classifier, EXECUTE, read } from "./classification.js";
import { grammar, isOption, list, parseAllowed } from "./options.js";
import { mayBecomeOption, type Word } from "./word.js";

const FIND = grammar(`
  -H -L -P -a -and -o -or -not -depth -xdev -mount -follow -daystart -empty -true -false -prune -quit -print -print0
  -ls -readable -writable -executable -nouser -nogroup -name= -iname= -path= -ipath= -wholename= -iwholename= -lname=
  -regex= -iregex= -regextype= -type= -xtype= -maxdepth= -mindepth= -size= -perm= -user= -group= -uid= -gid= -links=
  -inum= -samefile= -newer= -newermt= -mtime= -mmin= -atime= -amin= -ctime= -cmin= -printf=`);

const FD = grammar(`
  -H -I -u -s -i -g -F -a -L -p -0 -1 -q -d= -t= -e= -E= -S= -c= --hidden --no-ignore --no-ignore-vcs --unrestricted
  --case-sensitive --ignore-case --glob --regex --fixed-strings --absolute-path --follow --full-path --print0 --prune
  --max-depth= --min-depth= --exact-depth= --type= --extension= --exclude= --size= --color= --max-results=
  --changed-within= --changed-before= --strip-cwd-prefix`);

const EXEC_OPTIONS = list("-exec -execdir -ok -okdir");

export const find: Classifier = (args) => {
  if (args.some(mayBecomeOption)) return EXECUTE;
  let isValue = false;
  for (const word of args) {
    const kind: string | undefined = isValue || !isOption(word) ? "" : FIND.get(word.text);
    if (kind === undefined || (isValue && word.glob)) return EXECUTE;
    isValue = kind === "=";
  }
  return read();
};

export const fd: Classifier = (args) => (parseAllowed(args, FD) ? read() : EXECUTE);

/** The commands that follow options such as `-exec`. Each command ends at `;` or `{} +`. */
export function commandsAfter(args: Word[], execOptions = EXEC_OPTIONS): Word[][] {
  const commands: Word[][] = [];
  let current: Word[] | undefined;
  for (const word of args) {
    if (word.text === ";" || (word.text === "+" && current?.at(-1)?.text === "{}")) {
      current = undefined;
    } else if (current) {
      current.push(word);
    } else if (execOptions.includes(word.text)) {
      current = [];
      commands.push(current);
    }
  }
  return commands;
}
