import type { Doc, SingleModel, TypeModel } from './model.js';
import { constraintsOf, familyOf } from './tags.js';

/** One member of a type, with every doc comment on the way to it, outermost first. */
export interface Alternative {
  readonly type: SingleModel;
  readonly docs: readonly Doc[];
  /** Those of `docs` whose tags need not fit. */
  readonly lenient: readonly Doc[];
  /** The names of the definitions on the way to it, outermost first. */
  readonly names: readonly string[];
}

const NONE: readonly never[] = [];

/** Every member of a type, in source order, past references and nested unions. */
export function membersOf(type: TypeModel): Alternative[] {
  const found: Alternative[] = [];
  collect(type, NONE, NONE, NONE, NONE, found);
  return found;
}

function collect(
  type: TypeModel,
  docs: readonly Doc[],
  lenient: readonly Doc[],
  names: readonly string[],
  open: readonly TypeModel[],
  found: Alternative[],
): void {
  if (type.kind === 'union') {
    for (const member of type.members) collect(member, docs, lenient, names, open, found);
  } else if (type.kind === 'reference') {
    const { name, type: target } = type.definition;
    // An alias that is its own member is a type error; it must not hang the build.
    if (!open.includes(target))
      collect(target, docs, lenient, name ? [...names, name] : names, [...open, target], found);
  } else if (type.kind === 'documented') {
    const { doc } = type;
    collect(
      type.type,
      docs.includes(doc) ? docs : [...docs, doc],
      type.lenient ? [...lenient, doc] : lenient,
      names,
      open,
      found,
    );
  } else {
    found.push({ type, docs, lenient, names });
  }
}

export interface Alternatives {
  /** What JSON may hold, without repeats or members that a wider one covers. */
  readonly present: readonly Alternative[];
  /** Whether `undefined` is allowed too. */
  readonly optional: boolean;
}

export function alternativesOf(type: TypeModel): Alternatives {
  const members = membersOf(type);
  if (members.length === 1 && members[0]!.type.kind !== 'undefined')
    return { present: members, optional: false };
  const present = members.filter((member) => member.type.kind !== 'undefined');
  const optional = present.length < members.length;
  if (present.length <= 1) return { present, optional };
  const top = present.find(({ type: { kind } }) => kind === 'any' || kind === 'unknown');
  if (top) return { present: [top], optional };

  const keys = present.map(keyOf);
  const isWhole = { string: keys.includes('string'), number: keys.includes('number') };
  const seen = new Set<unknown>();
  const distinct = present.filter((member, index) => {
    const family = familyOf(member.type);
    const key = keys[index];
    const isCovered = (family === 'string' || family === 'number') && isWhole[family] && key !== family;
    return !isCovered && !seen.has(key) && seen.add(key);
  });
  return { present: distinct, optional };
}

/** Equal for members that allow the same values. A plain `string` or `number` has its own name as key. */
function keyOf(member: Alternative): unknown {
  const { type } = member;
  const suffix = constraintsKey(member);
  if (type.kind === 'object' || type.kind === 'array' || type.kind === 'tuple') return suffix ? member : type;
  if (type.kind === 'literal') return `${typeof type.value} ${type.value}${suffix && `\0${suffix}`}`;
  const isPlain = (type.kind === 'number' || (type.kind === 'string' && !type.patterns)) && !type.brand;
  return (isPlain ? type.kind : JSON.stringify(type)) + suffix;
}

/** Equal for members with equal constraints, and empty for one without any. */
export function constraintsKey({ type, docs }: Alternative): string {
  const mark = isSerialized(docs) ? 'toJSON' : '';
  if (docs.every(({ tags }) => tags.length === 0)) return mark;
  const key = JSON.stringify(constraintsOf(docs, familyOf(type)));
  return key === '{}' ? mark : key + mark;
}

const isFromDecorator = ({ tags }: Doc): boolean => tags[0]?.meaning !== undefined;

/** class-validator's decorators say what may be sent to an app, so a result is not held to them. */
export function asResult(member: Alternative): Alternative {
  const { docs } = member;
  return docs.some(isFromDecorator)
    ? { ...member, docs: docs.filter((doc) => !isFromDecorator(doc)) }
    : member;
}

/** What is left of a member where a decorator, such as `@IsIn`, lists the values that pass. */
export function asListed(member: Alternative): Alternative | Alternative[] {
  const { type, docs } = member;
  if (!docs.some(isFromDecorator) || (type.kind === 'literal' && type.value === null)) return member;
  const [first, ...others] = docs.flatMap(({ tags }) => (tags[0]?.only ? [tags[0].only] : []));
  if (!first) return member;
  const values = [...new Set(first)].filter((value) => others.every((list) => list.includes(value)));
  if (type.kind === 'literal') return values.includes(type.value) ? member : [];
  const takesAll = type.kind === 'any' || type.kind === 'unknown' || type.kind === 'nonNull';
  return values
    .filter((value) => takesAll || typeof value === type.kind)
    .map((value) => ({ ...member, type: { kind: 'literal', value } }));
}

/** A model cannot send an instance of a class. */
export function isInstance({ docs }: Alternative): boolean {
  return docs.some(({ standIn }) => standIn);
}

export function isSerialized(docs: readonly Doc[]): boolean {
  return docs.some(({ standIn }) => standIn?.by === 'toJSON');
}
