// Finds the credential inside a longer private text, such as a connection string.

import { attempt } from '../schema/kinds.js';

export const WORD = /^(\p{Lu}?\p{Ll}{1,19}|\p{Lu}{1,20})$/u;
const SECRET_NAME =
  /(pass(word|wd|phrase|code)?|pwd|secret|token|credential|authorization|cookie|signature|(\b|api)key|\b(pw|auth|pin|otp|cv[cv]|ssn|salt|sig|session))s?\b/;

/** Such as `token_type` and `maxTokens`. */
const ABOUT_A_SECRET =
  /^(max|min)\b|\b(type|name|mode|count|limit|length|ttl|header|prefix|format|method|provider)$/;

/** `user:password` or `user/password`, before an `@` or alone, as Go's and Oracle's drivers take them. */
const LOGIN = /^(?:jdbc:(?:\w+:)+)?([\w.-]+)(?::(?!\/\/|[\d:]+(?:\/|$))|\/(?=.*@))(\S+(?=@)|[^\s@]+$)/;

/** `name=value` in a query or a list of options. */
const SETTING = /(?:^|[?&;\s])([\w-]+)=("[^"]*"|'[^']*'|\{[^}]*\}|[^&;\s]+)/g;

/** `name = value` or `name: value` up to a semicolon or the line's end, as in ADO.NET's strings, YAML and headers. */
const LINE = /(?:^|[;\n])([\w -]+)(?:=|: )([^;\n]+)/g;

/** With `isStrict` the name must end in such a word, which `saltRounds` and `sessionTimeout` do not. */
export function isSecretName(name: string, isStrict?: boolean): boolean {
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])|[\d_]/g, ' ')
    .trim()
    .toLowerCase();
  const judged = isStrict ? /(\w+)(\W+(code|number))?$/.exec(words)?.[1] : words;
  return SECRET_NAME.test(judged ?? '') && !ABOUT_A_SECRET.test(words);
}

/**
 * The parts that a program would extract from a text, such as the password in a URL, with their names. Each is shorter
 * than the text, so the recursion ends.
 */
export function partsOf(text: string, outerName: string): [part: unknown, name?: string][] {
  if (text !== text.trim()) return [[text.trim()]];
  if (/^[[{]/.test(text)) {
    const parsed: unknown = attempt((): unknown => JSON.parse(text));
    if (parsed) return [[parsed]];
  }
  if (text.includes('-----BEGIN ')) {
    const lines = text.split(/\s+|\\n/).filter((line) => /^[\w+/=]{8,}$/.test(line) && !WORD.test(line));
    return [...lines, lines.join('')].map((line) => [line, 'key']);
  }
  const [, scheme, credential] = /^(bearer|basic|token|bot|api-?key) +(\S+)$/i.exec(text) ?? [];
  if (credential) {
    const pair = /^basic$/i.test(scheme!) ? (attempt(() => atob(credential)) ?? '') : '';
    return [
      [credential, 'token'],
      [pair, 'token'],
      [pair.slice(pair.indexOf(':') + 1), 'password'],
    ];
  }

  const [, user, password] = /:\/\/([^:/@\s]*)(?::([^/\s]*))?@/.exec(text) ?? LOGIN.exec(text) ?? [];
  // Whatever a cookie is called, it may be the session.
  const isCookie = /cookie/i.test(outerName);
  const settings = [...text.matchAll(SETTING), ...text.matchAll(LINE)]
    .filter(([, name]) => isCookie || isSecretName(name!))
    .map(([, name, value]) => [value!.replace(/^["'{](.*)["'}]$/, '$1'), name] as const);
  return [[password ?? user, password ? 'password' : 'user'] as const, ...settings].flatMap(
    ([part = '', name]) => {
      const decoded = attempt(() => decodeURIComponent(part));
      return [...new Set([part, decoded])].map((one): [unknown, string?] => [one || undefined, name]);
    },
  );
}
