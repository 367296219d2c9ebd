import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import type { Located } from '../declarations.js';
import { suggest } from '../diagnostics/suggest.js';
import { alternativesOf } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import { type SingleModel, type TypeModel, unionOf } from '../types/model.js';

const SYNTAX = /^(?:[^.[\]]+|\[\d*\])(?:\.[^.[\]]+|\[\d*\])*$/;

/** Checks that a path of `requiresProducerReference` leads somewhere in at least one member of the type. */
export function checkPath(
  { value: path, location }: Located<string>,
  root: TypeModel,
  where: string,
): Diagnostic[] {
  const refuse = (problem: string, advice: string): Diagnostic[] => [
    diagnostic('unknown_reference_path', location, { path, where, problem, advice }),
  ];
  if (!SYNTAX.test(path))
    return refuse(
      'it is not a path',
      'Write names joined by dots, with [] for each element: "blocks[].content".',
    );
  let type = root;
  for (const { 0: step, index } of path.matchAll(/[^.[\]]+|\[\d*\]/g)) {
    const members = alternativesOf(type).present.map((member) => member.type);
    const next = members.flatMap((member) => childrenAt(member, step));
    if (next.length === 0) {
      const before = path.slice(0, index).replace(/\.$/, '');
      const names = members.flatMap((member) =>
        member.kind === 'object' ? member.properties.map(({ name }) => name) : [],
      );
      const isList = members.some(({ kind }) => kind === 'array' || kind === 'tuple');
      const shorten = before ? `End the path at "${before}".` : 'Name a property that is not hidden.';
      const otherwise = isList ? `Did you mean "${before}[].${step}"?` : shorten;
      return refuse(
        `${before ? `"${before}"` : 'it'} is ${describeType(type)} with no "${step}"`,
        suggest(step, [...new Set(names)], otherwise),
      );
    }
    type = unionOf(next);
  }
  return [];
}

function childrenAt(type: SingleModel, step: string): TypeModel[] {
  if (type.kind === 'any' || type.kind === 'unknown' || type.kind === 'nonNull' || type.kind === 'invalid')
    return [type];
  if (!step.startsWith('[')) {
    if (type.kind !== 'object') return [];
    const property = type.properties.find(({ name }) => name === step);
    const indexes = type.indexes.filter(
      ({ pattern }) => pattern === undefined || new RegExp(pattern, 'u').test(step),
    );
    return (property ? [property] : indexes).map((one) => one.type);
  }
  if (type.kind === 'array') return [type.element];
  if (type.kind !== 'tuple') return [];
  const later = [type.rest ?? [], type.tail].flat();
  const element = type.head[Number(step.slice(1, -1))];
  return step === '[]' ? [...type.head, ...later] : element ? [element] : later;
}
