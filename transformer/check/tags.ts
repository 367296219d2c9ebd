import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { fittingValue } from '../emit/schema.js';
import type { Location } from '../source.js';
import type { Alternative } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import { type Doc, type DocTag, IDLE, type TypeModel, unionOf, UNREAD } from '../types/model.js';
import { CONSTRAINTS, constraintsOf, familyOf, meaningOf, tagValues } from '../types/tags.js';
import { isExponential } from './backtracking.js';
import { SAFE_FOR_ANY, safeLengthFor } from './polynomial.js';

const RANGES = [
  ['minimum', 'maximum'],
  ['exclusiveMinimum', 'maximum'],
  ['minimum', 'exclusiveMaximum'],
  ['exclusiveMinimum', 'exclusiveMaximum'],
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
] as const;

/** Checks the tags at one place in a type, whose members are given. `site` is the parameter or the result. */
export function checkTags(
  members: readonly Alternative[],
  type: TypeModel,
  path: string,
  site: Location,
  isResult: boolean,
): Diagnostic[] {
  if (members.every((member) => member.docs.every((doc) => doc.tags.length === 0))) return [];
  if (members.some((member) => member.type.kind === 'invalid')) return [];
  return [...new Set(members.flatMap((member) => member.docs))].flatMap((doc) => {
    const covered = members.filter((member) => member.docs.includes(doc));
    const isLenient = covered.every((member) => member.lenient.includes(doc));
    return doc.tags.flatMap((tag) => {
      const location = tag.typeTag === undefined ? tag.location : site;
      // The user cannot correct a comment in a dependency.
      const isForeign = location.source.path.includes('/node_modules/');
      const pattern = meaningOf(tag)?.string?.pattern;
      if (pattern && covered.some((one) => familyOf(one.type) === 'string') && isExponential(pattern))
        return diagnostic('unsafe_pattern', isForeign ? site : location, { path, pattern });
      if (pattern && !isResult && needsLength(pattern, covered))
        return diagnostic('slow_pattern', isForeign ? site : location, { path, pattern });
      if (isForeign) return [];
      if (tag.name === UNREAD || tag.name === IDLE) return unreadTag(tag, path, location);
      const fault = !isLenient && faultOf(tag, doc, covered, type);
      return fault
        ? diagnostic('invalid_tag', location, { tag: tag.name, path, problem: fault[0], advice: fault[1] })
        : [];
    });
  });
}

/** A slow pattern's text is bounded unasked, unless that bound would be so short as to refuse ordinary values. */
function needsLength(pattern: string, covered: readonly Alternative[]): boolean {
  const isOpen = ({ type, docs }: Alternative): boolean =>
    type.kind === 'string' && constraintsOf(docs, 'string').maxLength === undefined;
  return covered.some(isOpen) && safeLengthFor(pattern) === SAFE_FOR_ANY;
}

/** The report of a tag that was marked as having no effect. */
export function unreadTag(tag: DocTag, path: string, location = tag.location): Diagnostic {
  const { source, start, end } = tag.location;
  const details = {
    tag: tag.typeTag ?? /[\w-]+/.exec(source.text.slice(start, end))![0],
    path,
    advice: tag.text,
  };
  return tag.name === UNREAD
    ? diagnostic('unread_tag', location, details)
    : diagnostic('invalid_tag', location, { ...details, problem: 'constrains nothing' });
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
    const isOutermost = covered.every(({ docs }) => docs.find(({ restates }) => !restates) === doc);
    if (isProse || fittingValue(tag, isOutermost ? type : own) !== undefined) return undefined;
    return [
      `is not a value of its type, ${describeType(own)}`,
      'Write a JSON value that the type and its other tags allow.',
    ];
  }
  const rule = CONSTRAINTS.get(tag.name);
  if (!rule) return undefined;
  const meaning = rule.parse(tag.text);
  const orConstant = rule.needs.includes('number') ? ', or the name of a `const` that is in scope here' : '';
  if (!meaning) return [`needs ${rule.needs}, not "${tag.text}"`, `Give it ${rule.needs}${orConstant}.`];
  const fitting = covered.filter((member) => familyOf(member.type)! in meaning);
  if (fitting.length === 0) {
    const families = Object.keys(meaning).map((family) => `${family}s`);
    return [
      `applies to ${families.join(' and ')}, not to ${describeType(own)}`,
      'Remove it, or move it to a type alias for the part that it is meant for.',
    ];
  }
  for (const member of fitting) {
    const family = familyOf(member.type)!;
    const [given, all] = [meaning[family]!, constraintsOf(member.docs, family)];
    if (given.format !== undefined && given.format !== all.format)
      return [`contradicts @format ${all.format}`, 'Keep one of them.'];
    for (const [low, high] of RANGES) {
      const [min = -Infinity, max = Infinity] = [all[low], all[high]];
      const isEmpty = min > max || (min === max && /exclusive/.test(low + high));
      if (isEmpty && given[low] === min)
        return [`allows no value together with @${high} ${max}`, 'Correct one of the two bounds.'];
    }
  }
  return undefined;
}
