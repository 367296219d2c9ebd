import { alternativesOf } from './alternatives.js';
import type { SingleModel, TypeModel } from './model.js';

const MAX_MEMBERS = 6;

/** A type in a few words, for a message. */
export function describeType(type: TypeModel): string {
  const { present } = alternativesOf(type);
  const texts = present.map((member) => describeSingle(member.type));
  const isBoolean = texts.includes('true') && texts.includes('false');
  const distinct = [
    ...new Set(texts.map((text) => (isBoolean && (text === 'true' || text === 'false') ? 'boolean' : text))),
  ];
  if (distinct.length === 0) return 'nothing';
  return distinct.slice(0, MAX_MEMBERS).join(' | ') + (distinct.length > MAX_MEMBERS ? ' | …' : '');
}

function describeSingle(type: SingleModel): string {
  switch (type.kind) {
    case 'literal':
      return JSON.stringify(type.value);
    case 'string':
    case 'number':
      if (type.brand) return `${type.kind} & ${type.brand}`;
      return type.kind === 'string' && type.patterns ? 'a template literal' : type.kind;
    case 'native':
      return type.name;
    case 'invalid':
      return type.text;
    case 'nonNull':
      return '{}';
    case 'array':
    case 'object':
      return `an ${type.kind}`;
    case 'tuple':
      return 'a tuple';
    default:
      return type.kind;
  }
}
