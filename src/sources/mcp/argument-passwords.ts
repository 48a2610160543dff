import { isSecretName } from "../../policy/secrets/secrets.js";

/** Masking a shorter password, such as "app", would garble ordinary words in every result. */
const MIN_PASSWORD_LENGTH = 6;
const USER_OPTION = /^(-[uU]|--user(name)?)$/;
const PASSWORD_LETTER = /^-[pPw]$/;
/** A port, a port mapping, a user id, a path, a URL or another option. */
const NO_PASSWORD = /^([\d.:]+(\/(tcp|udp))?$|[~.]*\/|https?:\/\/|--)/;

/** Splits `--name=value` and `-pVALUE` into two words. */
const splitValue = (word: string) => /^(--[\w-]+)=(.*)$/s.exec(word) ?? /^(-[a-z])(.+)$/is.exec(word);

/** The passwords in a server's arguments, as in `--password hunter2`, `-u app -p hunter2` and `-u app:hunter2`. */
export function passwordsIn(args: string[]): string[] {
  const pairs = args.flatMap((word, index) => {
    const [, option = word, value = args[index + 1] ?? ""] = splitValue(word) ?? [];
    return word.startsWith("-") ? { option, value } : [];
  });
  // `-p` alone is as likely to be a package or a profile, so it counts only beside a user's name.
  const hasUser = pairs.some(({ option }) => USER_OPTION.test(option));
  const candidates = pairs.flatMap(({ option, value }) => {
    if (NO_PASSWORD.test(value)) return [];
    if (USER_OPTION.test(option)) return /:(.+)/s.exec(value)?.[1] ?? [];
    if (option.startsWith("--no-")) return [];
    return isSecretName(option) || (hasUser && PASSWORD_LETTER.test(option)) ? value : [];
  });
  return candidates.filter(({ length }) => length >= MIN_PASSWORD_LENGTH);
}
