import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { fittingValue } from '../emit/schema.js';
import type { Alternative } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import { type Doc, type DocTag, type TypeModel, unionOf } from '../types/model.js';
import { CONSTRAINTS, constraintsOf, familyOf, tagValues } from '../types/tags.js';

const NOUNS = { number: 'numbers', string: 'strings', array: 'arrays' } as const;

const RANGES = [
  ['minimum', 'maximum'],
  ['exclusiveMinimum', 'maximum'],
  ['minimum', 'exclusiveMaximum'],
  ['exclusiveMinimum', 'exclusiveMaximum'],
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
] as const;

/** Checks the tags at one place in a type, whose members are given. */
export function checkTags(members: readonly Alternative[], type: TypeModel, path: string): Diagnostic[] {
  if (members.every((member) => member.docs.every((doc) => doc.tags.length === 0))) return [];
  const docs = new Set(
    members.flatMap((member) =>
      member.docs.filter((doc) => doc.tags.length > 0 && !member.lenient.includes(doc)),
    ),
  );
  if (docs.size === 0 || members.some((member) => member.type.kind === 'invalid')) return [];
  return [...docs].flatMap((doc) => {
    const covered = members.filter((member) => member.docs.includes(doc));
    return doc.tags.flatMap((tag) => {
      // The user cannot correct a comment in a dependency.
      const fault = tag.location.source.path.includes('/node_modules/')
        ? undefined
        : faultOf(tag, doc, covered, type);
      return fault
        ? diagnostic('invalid_tag', tag.location, {
            tag: tag.name,
            path,
            problem: fault[0],
            advice: fault[1],
          })
        : [];
    });
  });
}

function faultOf(
  tag: DocTag,
  doc: Doc,
  covered: readonly Alternative[],
  type: TypeModel,
): [problem: string, advice: string] | undefined {
  const own = unionOf(covered.map((member) => member.type));
  if (tag.name === 'default' || tag.name === 'example') {
    // An example is often code or prose, and only one that is JSON claims to be a value.
    const isProse = tag.name === 'example' && tagValues(tag).length === 1 && !/^["']/.test(tag.text);
    // An alias's own value need not meet what one use of the alias adds.
    const isOutermost = covered.every(({ docs }) => docs[0] === doc);
    if (isProse || fittingValue(tag, isOutermost ? type : own) !== undefined) return undefined;
    return [
      `is not a value of its type, ${describeType(own)}`,
      'Write a JSON value that the type and its other tags allow.',
    ];
  }
  const rule = CONSTRAINTS.get(tag.name);
  if (!rule) return undefined;
  const value = rule.parse(tag.text);
  if (value === undefined) return [`needs ${rule.needs}, not "${tag.text}"`, `Give it ${rule.needs}.`];
  const fitting = covered.filter(
    (member) =>
      familyOf(member.type) === rule.fits ||
      (member.type.kind === 'native' && value === (member.type.name === 'Date' ? 'date-time' : 'uri')),
  );
  if (fitting.length === 0) {
    return [
      `applies to ${NOUNS[rule.fits]}, not to ${describeType(own)}`,
      'Remove it, or move it to a type alias for the part that it is meant for.',
    ];
  }
  for (const member of fitting) {
    const all = constraintsOf(member.docs, rule.fits);
    if (tag.name === 'format' && all.format !== value)
      return [`contradicts @format ${all.format}`, 'Keep one of them.'];
    for (const [low, high] of RANGES) {
      const [min = -Infinity, max = Infinity] = [all[low], all[high]];
      const isEmpty = min > max || (min === max && /exclusive/.test(low + high));
      if (isEmpty && tag.name === low)
        return [`allows no value together with @${high} ${max}`, 'Correct one of the two bounds.'];
    }
  }
  return undefined;
}
