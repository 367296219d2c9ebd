// The options that a tool may have, and a toolset may give as defaults.

import { type Node, SyntaxKind } from 'typescript/ast';
import type { CallTraits, ToolsetDefaults } from '../../runtime/manifest.js';
import type { Located } from '../declarations.js';
import { binderOf } from '../effects/outline.js';
import type { Parts } from '../effects/values.js';
import type { Ask } from '../project/requests.js';
import { listed, unwrap } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Scan } from './context.js';
import { FLAG, type Kind, PERMISSIONS, wholeNumber } from './kinds.js';
import type { Options } from './options.js';

/** A timer fires at once when it is given more milliseconds than this. */
const LONGEST_TIMER = 2 ** 31 - 1;

const KINDS: Readonly<Record<keyof CallTraits, Kind<unknown>>> = {
  idempotent: FLAG,
  openWorld: FLAG,
  timeoutMs: wholeNumber(1, LONGEST_TIMER),
  retries: wholeNumber(0, 100),
  untrusted: FLAG,
  withhold: FLAG,
  needsApproval: FLAG,
};

export const TRAITS = Object.keys(KINDS) as (keyof CallTraits)[];

/** Has only the keys that were written, so that it can be spread over defaults. */
function* readTraits(options: Options, names = TRAITS): Ask<CallTraits> {
  const traits: Record<string, unknown> = {};
  for (const name of names) {
    const value = yield* options.value(name, KINDS[name]);
    if (value !== undefined) traits[name] = value;
  }
  return traits;
}

export function* readDefaults(options: Options): Ask<ToolsetDefaults> {
  const permissions = yield* options.value('permissions', PERMISSIONS);
  return { ...(yield* readTraits(options)), ...(permissions && { permissions }) };
}

/** On a tool, `needsApproval` may also be code. */
export function* readToolTraits(options: Options): Ask<CallTraits> {
  if (!(yield* options.isLive('needsApproval'))) return yield* readTraits(options);
  const constants = TRAITS.filter((name) => name !== 'needsApproval');
  return { ...(yield* readTraits(options, constants)), needsApproval: 'conditional' };
}

/** Recovers the options that a library's tool set itself: those in which its entry differs from its toolset's defaults. */
export function ownTraits(entry: CallTraits, defaults: CallTraits): CallTraits {
  const differing = TRAITS.filter(
    (name) => entry[name] !== defaults[name] && (name in entry || defaults[name]),
  );
  return Object.fromEntries(differing.map((name) => [name, entry[name] ?? (name === 'retries' ? 0 : false)]));
}

/** The arguments that a function such as `needsApproval` or a precondition's check reads by name. */
export function namesReadBy(scan: Scan, option: Node | undefined): Located<string>[] {
  const rule: Parts | undefined = option && unwrap(option);
  const parameter = rule?.parameters?.[0]?.name;
  if (!parameter) return [];
  const names = listed(parameter.elements).flatMap((one) =>
    one.dotDotDotToken ? [] : (one.propertyName ?? one.name!),
  );
  for (const { expression: owner, name } of nodesIn<Parts>(rule.body, SyntaxKind.PropertyAccessExpression))
    if (owner!.kind === SyntaxKind.Identifier && binderOf(owner!) === parameter.parent) names.push(name!);
  return names
    .filter(({ text }) => text !== undefined && !(text in Object.prototype))
    .map((name) => ({ value: name.text!, location: scan.symbols.locate(name) }));
}
