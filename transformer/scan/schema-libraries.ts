// For each schema library, what its calls check, fill in or describe that the inferred type does not show.

import {
  type CallExpression,
  isCallExpression,
  isObjectLiteralExpression,
  isStringLiteral,
  type Node,
} from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import { listed, nameOf } from '../project/syntax.js';

export interface SchemaLibrary {
  readonly name: string;
  /** What is lost of one call of the library's function `name`, as the warning shows it. */
  readonly lostIn: (call: CallExpression, name: string) => string[];
}

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Those of the things that are lost which only speak to a model. */
export const DESCRIPTIONS = words('.describe() .meta() description() description');

const ZOD_CHECKS = words(
  `min max length size gt gte lt lte int int32 uint32 positive negative nonnegative nonpositive multipleOf step
  nonempty regex includes startsWith endsWith lowercase uppercase email url httpUrl hostname uuid uuidv4 uuidv7 guid
  cuid cuid2 ulid nanoid emoji base64 base64url hex jwt e164 ip ipv4 ipv6 cidr cidrv4 cidrv6 datetime time duration
  refine superRefine check custom default prefault catch transform preprocess pipe trim toLowerCase toUpperCase
  describe meta minLength maxLength minSize maxSize minimum maximum _default normalize overwrite stringbool codec
  uuidv6 xid ksuid mac hash stringFormat float32 safe`,
);

function lostInZod({ expression }: CallExpression, name: string): string[] {
  return ZOD_CHECKS.has(name) || expression.getText().endsWith('iso.date') ? [`.${name}()`] : [];
}

const VALIBOT_NOTES = words('title metadata examples brand flavor readonly');
const VALIBOT_DEFAULTS = words('optional exactOptional nullable nullish undefinedable fallback');

function lostInValibot(call: CallExpression, name: string): string[] {
  const { parent } = call;
  const isAction =
    isCallExpression(parent) &&
    /\bpipe(?:Async)?$/.test(parent.expression.getText()) &&
    parent.arguments[0] !== call;
  if (isAction) return VALIBOT_NOTES.has(name) ? [] : [`${name}()`];
  if (name === 'custom') return ['custom()'];
  return VALIBOT_DEFAULTS.has(name) && call.arguments.length > 1 ? [`the default in ${name}()`] : [];
}

const TYPEBOX_CHECKS = words('Integer RegExp Transform Codec Refine');
const TYPEBOX_OPTIONS = words(
  `minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format minItems maxItems
  uniqueItems contains minProperties maxProperties default description`,
);

function lostInTypeBox(call: CallExpression, name: string): string[] {
  // The first argument of `Object` holds properties, which may have any name.
  const options = listed(call.arguments)
    .slice(name === 'Object' ? 1 : 0)
    .filter(isObjectLiteralExpression);
  const keys = options.flatMap(({ properties }) => listed(properties).flatMap((one) => nameOf(one) ?? []));
  return [
    ...(TYPEBOX_CHECKS.has(name) ? [`${name}()`] : []),
    ...keys.filter((key) => TYPEBOX_OPTIONS.has(key)),
  ];
}

const ARKTYPE_CHECKS = words(
  `narrow filter pipe to default matching divisibleBy atLeast atMost moreThan lessThan atLeastLength atMostLength
  moreThanLength lessThanLength exactlyLength atOrAfter atOrBefore laterThan earlierThan`,
);

/** A bound, a divisor, a default, a pattern, or a keyword such as `string.email`. */
const ARKTYPE_SYNTAX = /[<>]\s*-?\d|\d\s*<|[%=/]|\b(?:string|number)\./;

function lostInArkType(call: CallExpression, name: string): string[] {
  if (ARKTYPE_CHECKS.has(name) || name === 'describe') return [`.${name}()`];
  if (/^(?:configure|enumerated|unit)$/.test(name)) return [];
  return listed(call.arguments)
    .flatMap(definitionsIn)
    .filter((text) => ARKTYPE_SYNTAX.test(text.replace(/'[^']*'|"[^"]*"/g, '')))
    .map((text) => `"${text}"`);
}

function definitionsIn(node: Node): string[] {
  if (isStringLiteral(node)) return [node.text];
  const found: string[] = [];
  if (!isCallExpression(node)) node.forEachChild((child) => void found.push(...definitionsIn(child)));
  return found;
}

export const SCHEMA_LIBRARIES: readonly SchemaLibrary[] = [
  { name: 'zod', lostIn: lostInZod },
  { name: 'valibot', lostIn: lostInValibot },
  { name: '@sinclair/typebox', lostIn: lostInTypeBox },
  { name: 'typebox', lostIn: lostInTypeBox },
  { name: 'arktype', lostIn: lostInArkType },
];

/** A project that has two versions of a library installs one under an alias, such as `zod3` or `zod-v4`. */
const FOLDER = new RegExp(
  `/node_modules/(${SCHEMA_LIBRARIES.map(({ name }) => name).join('|')})(?:[-_]?v?\\d+)?/`,
);

export function libraryAt(path: string): SchemaLibrary | undefined {
  const found = FOLDER.exec(path)?.[1];
  return SCHEMA_LIBRARIES.find(({ name }) => name === found);
}

export function libraryOf(symbol: TsSymbol | undefined): SchemaLibrary | undefined {
  return symbol?.declarations.map(({ path }) => libraryAt(path)).find(Boolean);
}
