import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import type { Located } from '../declarations.js';
import { suggest } from '../diagnostics/suggest.js';
import { alternativesOf } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import { type SingleModel, type TypeModel, unionOf } from '../types/model.js';

const SYNTAX = /^(?:[^.[\]]+|\[\d*\])(?:\.[^.[\]]+|\[\d*\])*$/;

/** The type at a path of `requiresProducerReference`, which must lead somewhere in at least one member of `root`. */
export function followPath(
  { value: path, location }: Located<string>,
  root: TypeModel,
  where: string,
  report?: (diagnostic: Diagnostic) => void,
): TypeModel | undefined {
  const refuse = (problem: string, advice: string): undefined => {
    report?.(diagnostic('unknown_reference_path', location, { path, where, problem, advice }));
    return undefined;
  };
  if (!SYNTAX.test(path))
    return refuse(
      'it is not a path',
      'Write names joined by dots, with [] for each element of a list and * for each value of a Record: "blocks[].content", "cards.*.id".',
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
      const isRecord = members.some((member) => member.kind === 'object' && member.indexes.length > 0);
      const forList = `Did you mean "${before}[]${step === '*' ? '' : `.${step}`}"?`;
      const forRecord = `Did you mean "${before && `${before}.`}*"?`;
      const otherwise = isList ? forList : isRecord ? forRecord : shorten;
      return refuse(
        `${before ? `"${before}"` : 'it'} is ${describeType(type)} with no "${step}"`,
        suggest(step, [...new Set(names)], otherwise),
      );
    }
    type = unionOf(next);
  }
  return type;
}

function childrenAt(type: SingleModel, step: string): TypeModel[] {
  if (type.kind === 'any' || type.kind === 'unknown' || type.kind === 'nonNull' || type.kind === 'invalid')
    return [type];
  if (!step.startsWith('[')) {
    if (type.kind !== 'object') return [];
    if (step === '*') return [...type.properties, ...type.indexes].map((one) => one.type);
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
