// Finds what JSON cannot carry in a type, and the doc tags that do not fit.

import { type Diagnostic, diagnostic, firstFew, isError } from '../diagnostics/diagnostic.js';
import type { Location } from '../source.js';
import { type Alternative, alternativesOf, asResult, isInstance, membersOf } from '../types/alternatives.js';
import { Budget } from '../types/budget.js';
import { describeType } from '../types/describe.js';
import {
  COMPILED_RULES,
  ENDLESS,
  type InvalidModel,
  LOST_CONSTRAINT,
  type Property,
  type SingleModel,
  type TypeModel,
} from '../types/model.js';
import { dropsDecorators, dropsRestated } from './restated.js';
import { checkTags } from './tags.js';

export interface TypeSite {
  readonly type: TypeModel;
  /** As in `order.items[].price`. */
  readonly path: string;
  readonly location: Location;
  /** A result may leave out the methods of a class; an input, from a model or injected, would have to supply them. */
  readonly direction: 'input' | 'injected' | 'output';
}

const CODES = {
  not_json: 'not_json',
  unresolved: 'unresolved_type',
} as const;

/** A type from a library can be wrong in thousands of places, of which the nearest few say enough. */
const MAX_PER_TYPE = 10;

/** A place where a warning applies. One cause often has many, so they are gathered and reported together. */
interface Place {
  readonly path: string;
  readonly location: Location;
}

export interface Gathered {
  readonly lost: Place[];
  readonly compiled: Place[];
  readonly unoffered: (Place & { readonly type: string })[];
}

export function checkType(site: TypeSite): Diagnostic[] {
  const gathered: Gathered = { lost: [], compiled: [], unoffered: [] };
  return [...faultsOf(site, gathered), ...warningsOf(gathered)];
}

export function warningsOf({ lost, compiled, unoffered }: Gathered): Diagnostic[] {
  const pathsOf = (places: readonly Place[]): string => firstFew(places.map(({ path }) => path));
  const type = firstFew(unoffered.map((place) => place.type));
  return [
    ...(lost[0] ? [diagnostic('lost_constraint', lost[0].location, { paths: pathsOf(lost) })] : []),
    ...(compiled[0] ? [diagnostic('compiled_dto', compiled[0].location, { paths: pathsOf(compiled) })] : []),
    ...(unoffered[0]
      ? [diagnostic('not_offered', unoffered[0].location, { paths: pathsOf(unoffered), type })]
      : []),
  ];
}

export function faultsOf({ type, path, location, direction }: TypeSite, gathered: Gathered): Diagnostic[] {
  if (isFaultless(type, 0)) return [];
  const diagnostics: Diagnostic[] = [];
  const budget = new Budget();
  const seen = new Set<SingleModel>();
  const refuse = (at: string, { problem, text }: Omit<InvalidModel, 'kind'>): void =>
    void diagnostics.push(diagnostic(CODES[problem], location, { path: at, type: text }));
  // Breadth first, so that the shortest path names a fault.
  const queue: [TypeModel, string, isOptional?: boolean][] = [[type, path]];
  for (const [current, at, isOptional] of queue) {
    const all = membersOf(current);
    const members = direction === 'output' ? all.map(asResult) : all;
    // Writing the schema goes through the same members, so this bounds that work too.
    if (!budget.spend(members.length) || members.some((member) => member.type === ENDLESS))
      return [diagnostic('endless_type', location, { path, at: shortened(at) })];
    if (diagnostics.filter(isError).length >= MAX_PER_TYPE) break;
    const isLost = (one: Alternative): boolean =>
      one.docs.includes(LOST_CONSTRAINT) ||
      dropsRestated(one) ||
      (direction === 'input' && dropsDecorators(one));
    if (members.some(isLost)) gathered.lost.push({ path: at, location });
    if (direction === 'input' && members.some(({ docs }) => docs.includes(COMPILED_RULES)))
      gathered.compiled.push({ path: at, location });
    diagnostics.push(...checkTags(members, current, at, location, direction === 'output'));
    for (const alternative of members) {
      const fault = direction !== 'output' && resultOnly(alternative, direction);
      if (fault) {
        const isSpare =
          direction === 'input' && isInstance(alternative) && (isOptional || members.some(isSendable));
        if (isSpare) gathered.unoffered.push({ path: at, location, type: fault.type });
        else diagnostics.push(diagnostic('result_only_type', location, { path: at, ...fault }));
        continue;
      }
      const member = alternative.type;
      if (member.kind === 'invalid') refuse(at, member);
      if (seen.has(member)) continue;
      seen.add(member);
      if (member.kind === 'array') queue.push([member.element, `${at}[]`]);
      if (member.kind === 'tuple') {
        queue.push(...member.head.map((element, index): [TypeModel, string] => [element, `${at}[${index}]`]));
        for (const element of [member.rest ?? [], member.tail].flat()) queue.push([element, `${at}[]`]);
      }
      if (member.kind !== 'object') continue;
      if (member.behaviour !== undefined && direction !== 'output') {
        refuse(joinPath(at, member.behaviour), {
          problem: 'not_json',
          text: 'a method, an accessor or a private member of a class',
        });
      }
      for (const property of member.properties) {
        const inner = joinPath(at, property.name);
        if (!property.optional && isNever(property.type))
          refuse(inner, { problem: 'not_json', text: 'never' });
        if (direction === 'input') diagnostics.push(...checkInitializer(property, inner, location));
        queue.push([property.type, inner, property.optional]);
      }
      for (const index of member.indexes) queue.push([index.type, `${at}[key]`]);
    }
  }
  return diagnostics;
}

/** Where a model may leave a field out, the body would get `undefined` in place of the class's default. */
export function checkInitializer(
  { name, type, optional, initializer }: Property,
  path: string,
  location: Location,
): Diagnostic[] {
  if (!initializer || !(optional || alternativesOf(type).optional)) return [];
  const value = shortened(initializer);
  return [
    diagnostic('ignored_initializer', location, { path, value, pattern: `{ ${name} = ${value}, ...rest }` }),
  ];
}

function isSendable(member: Alternative): boolean {
  const { type } = member;
  return (
    !isInstance(member) && type.kind !== 'undefined' && !(type.kind === 'literal' && type.value === null)
  );
}

/** Why a parameter cannot have this type, although a result can. */
function resultOnly(
  { type, docs }: Alternative,
  direction: 'input' | 'injected',
): { type: string; advice: string } | undefined {
  const standIn = docs.find((doc) => doc.standIn)?.standIn;
  if (standIn && (standIn.by !== 'Error' || direction === 'input'))
    return {
      type: standIn.type,
      advice: `Declare what arrives in its place, which is ${describeType(type)}.`,
    };
  const isBlob = type.kind === 'native' && type.name === 'Blob' && direction === 'input';
  return isBlob ? { type: 'Blob', advice: 'Take a Uint8Array, which a model sends as base64.' } : undefined;
}

/** Bounds the quick check, which could take exponential time on a type whose parts are shared. */
const MAX_GLANCE_DEPTH = 6;

/** A quick check that spares the full one: the type has no tag, no reference, and only plain JSON. */
function isFaultless(type: TypeModel, depth: number): boolean {
  const { kind } = type;
  if (kind === 'string' || kind === 'number' || kind === 'literal') return true;
  if (depth === MAX_GLANCE_DEPTH) return false;
  if (kind === 'documented')
    return (
      type.doc !== LOST_CONSTRAINT &&
      type.doc !== COMPILED_RULES &&
      type.doc.tags.length === 0 &&
      !type.doc.standIn &&
      !type.doc.restates &&
      isFaultless(type.type, depth + 1)
    );
  if (kind === 'array') return isFaultless(type.element, depth + 1);
  if (kind === 'union')
    return type.members.length > 0 && type.members.every((one) => isFaultless(one, depth + 1));
  return (
    kind === 'object' &&
    type.behaviour === undefined &&
    type.indexes.length === 0 &&
    type.properties.every((property) => !property.initializer && isFaultless(property.type, depth + 1))
  );
}

function isNever(type: TypeModel): boolean {
  return membersOf(type).length === 0;
}

export function joinPath(path: string, key: string): string {
  if (!/^[\p{ID_Start}_$#][\p{ID_Continue}$]*$/u.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path === '' ? key : `${path}.${key}`;
}

function shortened(path: string): string {
  return path.length > 60 ? `${path.slice(0, 60)}…` : path;
}
