// The names that a provider refuses, and what stands for them.

import type { Target } from './rules.js';

/** FNV-1a, continued from `seed`. It tells texts apart, and is no defence against anyone. */
export function hashOf(text: string, seed = 0x811c9dc5): number {
  for (let at = 0; at < text.length; at++) seed = Math.imul(seed ^ text.charCodeAt(at), 0x1000193);
  return seed >>> 0;
}

/** An alias ends in a hash, so it equals no other key, and can be mapped back at any depth of the arguments. */
const aliasOf = (name: string): string =>
  `_${name.replace(/\W+/g, '_').replace(/^_|_$/g, '').slice(0, 55)}_${hashOf(name).toString(36)}`;

export const toolNameFor = (name: string, target: Target | undefined): string =>
  target === 'gemini' && !/^[a-z_]/i.test(name) ? aliasOf(name) : name;

export const keyFor = (key: string, target: Target): string =>
  target === 'anthropic' && !/^[\w.-]{1,64}$/.test(key) ? aliasOf(key) : key;

/** Each renamed property of a tool, with its alias. */
export type Aliases = readonly (readonly [key: string, alias: string])[];

/**
 * A call's arguments, as a value or as JSON text, with the tool's own keys in the place of the aliases, or with
 * `toAlias` the other way. It works on text, which keeps long integers exact.
 */
export function renameKeys<Args>(args: Args, aliases: Aliases | undefined, toAlias = false): Args {
  if (!aliases?.[0] || !args) return args;
  let text = typeof args === 'string' ? args : JSON.stringify(args);
  for (const pair of aliases) {
    const [from, to] = (toAlias ? pair : pair.toReversed()).map((name) => JSON.stringify(name));
    // Inside a string a quote follows a backslash, and only a key is followed by a colon.
    const key = new RegExp(`([{,]\\s*)${from!.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}(?=\\s*:)`, 'g');
    text = text.replace(key, (_, before: string) => before + to!);
  }
  return (typeof args === 'string' ? text : JSON.parse(text)) as Args;
}
